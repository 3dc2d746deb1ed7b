#pragma once

#include "orrery/core/result.hpp"
#include "orrery/models/settings.hpp"

namespace orrery {

Result<> check_bounds(double value, Bounds bounds);

/// Finds the first thing that is wrong with a model's settings.
class SettingsCheck final : public SettingsVisitor {
 public:
  static Result<> of(auto settings) {
    SettingsCheck check;
    settings.describe(check);
    return check.verdict_;
  }

  void numbers(std::string_view name, std::span<double> values, Bounds bounds) override;
  void require(std::string_view name, bool holds, std::string_view complaint) override;

 private:
  Result<> verdict_;
};

}  // namespace orrery

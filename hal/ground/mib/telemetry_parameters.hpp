#pragma once

#include "orrery/mib/draft.hpp"

namespace orrery::mib {

/// The rows of pcf, with their calibrations, validity and limits.
class TelemetryParameters {
 public:
  explicit TelemetryParameters(Draft& draft);

  /// The one that a cell names. If its own row is flawed, that flaw is thrown again.
  [[nodiscard]] mission::ParameterId named_by(const Row& row, std::string_view column) const;

 private:
  mission::ParameterId add(const Row& pcf);
  void calibrate(mission::Parameter& parameter, const Row& pcf);
  void add_limits(mission::Parameter& parameter, const Row& pcf);

  /// The parameter of `column` has the raw value of VALPAR.
  [[nodiscard]] mission::Comparison condition_of(const Row& row, std::string_view column) const;

  Draft& draft_;
  std::unordered_map<std::string_view, tl::expected<mission::ParameterId, Mistake>> by_name_;
};

}  // namespace orrery::mib

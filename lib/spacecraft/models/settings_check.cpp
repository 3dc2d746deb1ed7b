#include "orrery/models/settings_check.hpp"

#include <string>

#include "orrery/core/text.hpp"

namespace orrery {

Result<> check_bounds(double value, Bounds bounds) {
  if (bounds.hold(value)) {
    return {};
  }
  return failure(std::string("expected a ") + (bounds.whole ? "whole " : "") + "number from " +
                 format_real(bounds.low) + " to " + format_real(bounds.high) + ", not " +
                 format_real(value));
}

void SettingsCheck::numbers(std::string_view name, std::span<double> values, Bounds bounds) {
  for (const double value : values) {
    if (const auto checked = check_bounds(value, bounds); !checked) {
      require(name, false, checked.error().message);
    }
  }
}

void SettingsCheck::require(std::string_view name, bool holds, std::string_view complaint) {
  if (verdict_ && !holds) {
    verdict_ = failure(std::string(name).append(": ").append(complaint));
  }
}

}  // namespace orrery

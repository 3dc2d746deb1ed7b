#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace orrery {

/// From one unit to another of its kind.
struct UnitConversion {
  // Two numbers and not their quotient, so that 3300 mV is 3.3 V to the last bit.
  double multiplier = 1;
  double divisor = 1;
  double offset = 0;

  [[nodiscard]] double apply(double value) const noexcept {
    return value * multiplier / divisor + offset;
  }

  [[nodiscard]] bool changes_nothing() const noexcept { return *this == UnitConversion(); }

  /// Whether every whole number gives a whole number.
  [[nodiscard]] bool keeps_integers() const noexcept;

  /// "x * 9 / 5 + 32"
  [[nodiscard]] std::string describe() const;

  bool operator==(const UnitConversion&) const = default;
};

struct UnitOfMeasure {
  std::string_view name;
  /// A model's own meaning of the name, in base units: "0.10471975511965977 rad s-1", or with the
  /// offset that is added first, "1 K @ 273.15". It counts where the name has no such meaning here.
  std::string_view definition{};
  /// As of two temperatures: 5 degC are then 5 K.
  bool is_difference = false;
};

/// Nothing if the units are of different kinds, or one is not known. The same text needs no
/// conversion, known or not, and neither does a value without a unit.
///
/// An angle is a dimension here, so Hz is not of the kind of rad/s or rpm.
std::optional<UnitConversion> find_conversion(const UnitOfMeasure& from, const UnitOfMeasure& to);

}  // namespace orrery

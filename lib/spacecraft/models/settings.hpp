#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

namespace orrery {

/// Both ends are inside, and NaN is not.
struct Bounds {
  double low;
  double high;
  bool whole = false;

  [[nodiscard]] bool hold(double value) const noexcept {
    return value >= low && value <= high && (!whole || value == std::trunc(value));
  }
};

constexpr Bounds plus_or_minus(double limit) {
  return {-limit, limit};
}

/// A model's settings list themselves once, in `describe(SettingsVisitor&)`. The same list reads
/// them from a scenario and checks those that a program gives.
class SettingsVisitor {
 public:
  virtual ~SettingsVisitor() = default;

  virtual void numbers(std::string_view name, std::span<double> values, Bounds bounds) = 0;

  /// A rule about a setting that has been visited, beyond its bounds.
  virtual void require(std::string_view name, bool holds, std::string_view complaint) = 0;

  void number(std::string_view name, double& value, Bounds bounds) {
    numbers(name, {&value, 1}, bounds);
  }

  void count(std::string_view name, int& value, int most) {
    double real = value;
    number(name, real, {0, static_cast<double>(most), true});
    value = static_cast<int>(real);
  }

  /// A vector or a quaternion that the model scales to unit length.
  void direction(std::string_view name, std::span<double> values) {
    numbers(name, values, plus_or_minus(1e6));
    require(name, has_direction(values), "must not be all zeros");
  }

  static bool has_direction(std::span<const double> values) noexcept {
    return std::ranges::any_of(values, [](double value) { return std::abs(value) > 1e-9; });
  }
};

}  // namespace orrery

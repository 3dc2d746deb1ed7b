#pragma once

#include <array>
#include <optional>

#include "orrery/rpc/json.hpp"

namespace orrery::campaign {

/// Thins a series out for a plot. It keeps the least and the greatest value of each column, so a
/// glitch of one tick in a million is still there.
class Envelope {
 public:
  static constexpr std::size_t columns = 120;

  /// In seconds. What lies outside is left out.
  Envelope(double from, double to) : from_(from), to_(to) {}

  /// In the order of time.
  void add(double time, double value);

  /// As Check::samples.
  [[nodiscard]] Json samples() const;

 private:
  struct Point {
    double time;
    double value;
  };
  struct Column {
    std::optional<Point> least;
    std::optional<Point> greatest;
    std::optional<Point> hole;  ///< The first that is not finite.
  };

  double from_;
  double to_;
  std::array<Column, columns> columns_{};
  std::optional<Point> last_;
};

/// A value or a time in JSON as a number to plot: true is 1. NaN if it is none.
double plotted(const Json& value);

}  // namespace orrery::campaign

#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace orrery {

/// Reduces samples to the few that draw the same line: of each column of a plot the lowest, the
/// highest, the first break and the last. So a spike of one tick shows in a plot of a day.
class Envelope {
 public:
  /// Seconds, and a value. One that is not finite breaks the line, and JSON writes it as null.
  using Point = std::pair<double, double>;

  Envelope(double seconds, std::size_t columns) : width_(seconds / static_cast<double>(columns)) {}

  /// In the order of time.
  void add(double time, double value);

  [[nodiscard]] std::vector<Point> finish();

 private:
  struct Column {
    double end;
    Point low, high, gap, last;
  };

  void close_column();

  double width_;
  std::optional<Column> open_;
  std::vector<Point> points_;
};

}  // namespace orrery

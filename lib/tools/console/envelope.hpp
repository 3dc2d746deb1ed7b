#pragma once

#include <optional>
#include <vector>

#include "orrery/core/time.hpp"

namespace orrery::console {

/// Reduces samples to the few that draw the same line: of each bucket of time the lowest, the
/// highest, the last and a break. So a spike of one tick shows in a plot of a day.
class Envelope {
 public:
  struct Point {
    SimTime time;
    double value;  ///< NaN breaks the line.
  };

  explicit Envelope(Duration bucket) : bucket_(bucket) {}

  /// In the order of time.
  void add(Point point);

  [[nodiscard]] std::vector<Point> finish();

 private:
  struct Bucket {
    SimTime end;
    Point low, high, gap, last;
  };

  void close_bucket();

  Duration bucket_;
  std::optional<Bucket> open_;
  std::vector<Point> points_;
};

}  // namespace orrery::console

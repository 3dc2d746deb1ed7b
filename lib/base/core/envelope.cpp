#include "orrery/core/envelope.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace orrery {

void Envelope::add(double time, double value) {
  const Point point{time, value};
  if (!open_ || time >= open_->end) {
    close_column();
    open_ = {time + width_, point, point, point, point};
  }
  auto& [end, low, high, gap, last] = *open_;
  last = point;
  if (!std::isfinite(value)) {
    gap = std::isfinite(gap.second) ? point : gap;
    return;
  }
  if (value < low.second || !std::isfinite(low.second)) {
    low = point;
  }
  if (value > high.second || !std::isfinite(high.second)) {
    high = point;
  }
}

std::vector<Envelope::Point> Envelope::finish() {
  close_column();
  return std::move(points_);
}

void Envelope::close_column() {
  if (!open_) {
    return;
  }
  std::array kept{open_->low, open_->high, open_->gap, open_->last};
  std::ranges::sort(kept, {}, &Point::first);
  for (const auto& point : kept) {
    if (points_.empty() || point.first > points_.back().first) {
      points_.push_back(point);
    }
  }
  open_.reset();
}

}  // namespace orrery

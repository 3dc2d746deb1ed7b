#include "orrery/console/envelope.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace orrery::console {

void Envelope::add(Point point) {
  if (!open_ || point.time >= open_->end) {
    close_bucket();
    open_ = {after(point.time, bucket_), point, point, point, point};
  }
  auto& [end, low, high, gap, last] = *open_;
  last = point;
  if (!std::isfinite(point.value)) {
    gap = point;
    return;
  }
  if (point.value < low.value || !std::isfinite(low.value)) {
    low = point;
  }
  if (point.value > high.value || !std::isfinite(high.value)) {
    high = point;
  }
}

std::vector<Envelope::Point> Envelope::finish() {
  close_bucket();
  return std::move(points_);
}

void Envelope::close_bucket() {
  if (!open_) {
    return;
  }
  std::array kept{open_->low, open_->high, open_->gap, open_->last};
  std::ranges::sort(kept, {}, &Point::time);
  for (const auto& point : kept) {
    if (points_.empty() || point.time > points_.back().time) {
      points_.push_back(point);
    }
  }
  open_.reset();
}

}  // namespace orrery::console

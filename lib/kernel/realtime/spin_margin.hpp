#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "orrery/core/time.hpp"

namespace orrery {

/// How long before a deadline to wake up, and spin the rest.
///
/// Unless it is fixed, the margin jumps to cover each late wake-up and then shrinks slowly. It
/// never passes a quarter of a frame, and all the spinning together never passes a quarter of the
/// time, however many events a frame holds.
class SpinMargin {
 public:
  explicit SpinMargin(std::optional<Duration> fixed) : fixed_(fixed) {}

  void set_frame(Duration frame) noexcept { allowance_ = limit_ = frame / 4; }

  [[nodiscard]] Duration before(MonotonicTime deadline) noexcept {
    const auto passed = deadline - std::exchange(last_deadline_, deadline);
    allowance_ = std::min(allowance_ + std::max(passed, Duration::zero()) / 4, limit_);
    return std::min(fixed_.value_or(adapted_), allowance_);
  }

  void note_wake_up(Duration delay) noexcept {
    adapted_ = std::clamp(std::max(adapted_ - adapted_ / 2048, delay + delay / 2), least, most);
  }

  void note_spin(Duration spun) noexcept { allowance_ -= std::min(spun, allowance_); }

 private:
  static constexpr Duration least = std::chrono::microseconds(10);
  static constexpr Duration most = std::chrono::milliseconds(1);

  std::optional<Duration> fixed_;
  Duration adapted_ = std::chrono::microseconds(200);
  Duration limit_{};
  Duration allowance_{};
  MonotonicTime last_deadline_;
};

}  // namespace orrery

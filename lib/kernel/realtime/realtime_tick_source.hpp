#pragma once

#include <memory>

#include "orrery/realtime/paced_tick_source.hpp"
#include "orrery/realtime/system_clock.hpp"

namespace orrery {

/// Holds simulation time to the monotonic clock. Every deadline is computed from one anchor, so
/// that errors do not add up.
class RealtimeTickSource final : public PacedTickSource {
 public:
  explicit RealtimeTickSource(const RealtimeOptions& options = {},
                              std::unique_ptr<Clock> clock = std::make_unique<SystemClock>())
      : PacedTickSource(options, std::move(clock)) {}

 private:
  [[nodiscard]] MonotonicTime deadline_of(SimTime instant) const noexcept override {
    return anchor_deadline_ + on_the_wall(instant - anchor_instant_);
  }

  void anchor(SimTime instant, MonotonicTime earliest) noexcept override {
    anchor_instant_ = instant;
    anchor_deadline_ = earliest;
  }

  void make_room(SimTime /*instant*/, Duration waited) noexcept override {
    anchor_deadline_ += waited;
  }

  SimTime anchor_instant_;
  MonotonicTime anchor_deadline_;
};

}  // namespace orrery

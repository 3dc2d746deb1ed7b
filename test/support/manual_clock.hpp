#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "orrery/core/clock.hpp"

namespace orrery {

/// A wall clock that moves only when it is waited on or told to, so timing is tested exactly.
struct ManualClock final : Clock {
  MonotonicTime now() noexcept override {
    ++reads;
    return time += read_cost;
  }

  void sleep_until(MonotonicTime deadline) noexcept override {
    time = std::max(time, deadline) + wake_up_delay + std::exchange(next_wake_up_delay, {});
  }

  MonotonicTime spin_until(MonotonicTime deadline) noexcept override {
    spun += std::max(deadline - time, Duration::zero());
    return time = std::max(time, deadline);
  }

  std::optional<ThreadUsage> usage() noexcept override {
    time += usage_cost;
    ++usage_reads;
    return used;
  }

  MonotonicTime time{std::chrono::hours(1)};

  std::optional<ThreadUsage> used;

  Duration read_cost{};
  Duration usage_cost{};
  Duration wake_up_delay{};       ///< Of every sleep.
  Duration next_wake_up_delay{};  ///< Of the next sleep only, on top of that.

  std::int64_t reads = 0;
  std::int64_t usage_reads = 0;
  Duration spun{};
};

}  // namespace orrery

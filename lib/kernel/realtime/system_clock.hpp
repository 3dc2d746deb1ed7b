#pragma once

#include "orrery/core/clock.hpp"

namespace orrery {

/// CLOCK_MONOTONIC, which does not jump when the calendar clock is set.
class SystemClock final : public Clock {
 public:
  MonotonicTime now() noexcept override;
  void sleep_until(MonotonicTime deadline) noexcept override;
  MonotonicTime spin_until(MonotonicTime deadline) noexcept override;
  std::optional<ThreadUsage> usage() noexcept override;

 private:
  std::int64_t sleeps_ = 0;
};

/// Stops the kernel from waking the calling thread up to 50 µs late to save power. A real-time
/// thread has no need of it.
void sharpen_timers();

}  // namespace orrery

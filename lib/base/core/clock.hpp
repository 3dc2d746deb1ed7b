#pragma once

#include <cstdint>
#include <optional>

#include "orrery/core/time.hpp"

namespace orrery {

/// What the host has counted of one thread.
struct ThreadUsage {
  Duration cpu_time{};
  std::int64_t minor_faults = 0;
  std::int64_t major_faults = 0;  ///< Page faults that had to wait for the disk.
  std::int64_t blocks = 0;        ///< Context switches because it slept or waited.
  std::int64_t preemptions = 0;   ///< Context switches while it had work to do.
};

/// The wall clock that pacing runs on. Tests give one that they move by hand.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual MonotonicTime now() noexcept = 0;

  /// Sleeps to an absolute deadline, and wakes as soon after it as the host can.
  virtual void sleep_until(MonotonicTime deadline) noexcept = 0;

  /// Keeps the processor until the deadline, and returns the time that it then is.
  virtual MonotonicTime spin_until(MonotonicTime deadline) noexcept = 0;

  /// The calling thread's totals, if the host tells. Calls of sleep_until() are not among `blocks`.
  virtual std::optional<ThreadUsage> usage() noexcept { return std::nullopt; }
};

}  // namespace orrery

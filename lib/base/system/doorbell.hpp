#pragma once

#include <atomic>
#include <cstdint>

#include <sched.h>

#include "orrery/core/time.hpp"

namespace orrery {

/// A word that one thread changes and another waits on, first by spinning and then asleep. It may
/// lie in shared memory, and starts as all zeros.
///
/// Ordering: a change releases, and a reading acquires. The waiter says that it sleeps in the very
/// word that is changed, so either the ringer sees that, or the waiter sees the change.
class Doorbell {
 public:
  /// Values are multiples of this.
  static constexpr std::uint32_t least_change = 2;

  [[nodiscard]] std::uint32_t value() const noexcept {
    return word_.load(std::memory_order_acquire) & ~asleep_flag;
  }

  /// `cpu` is the caller's.
  void ring(std::uint32_t value, int cpu = sched_getcpu()) noexcept {
    ringer_cpu_.store(cpu, std::memory_order_relaxed);
    wake_if_asleep(word_.exchange(value, std::memory_order_release));
  }

  /// Rings with those bits added to the value.
  void set_bits(std::uint32_t bits) noexcept {
    wake_if_asleep(word_.fetch_or(bits, std::memory_order_release));
  }

  /// Waits until the value is no longer `seen`. False if `budget` ran out first.
  bool wait_for_change(std::uint32_t seen, Duration budget) noexcept;

 private:
  static constexpr std::uint32_t asleep_flag = 1;

  [[nodiscard]] bool glance(std::uint32_t seen) const noexcept;
  void sleep(std::uint32_t seen, Duration budget) noexcept;
  void wake() noexcept;

  void wake_if_asleep(std::uint32_t word_before) noexcept {
    if ((word_before & asleep_flag) != 0) {
      wake();
    }
  }

  std::atomic<std::uint32_t> word_;  ///< The futex.
  std::atomic<std::int32_t> ringer_cpu_;
};

}  // namespace orrery

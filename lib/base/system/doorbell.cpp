#include "orrery/system/doorbell.hpp"

#include <climits>
#include <ctime>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// Longer than waking a sleeper takes, or two sides that have once slept would never spin again.
constexpr Duration longest_spin = 50us;

/// Reading the clock costs as much as several looks.
constexpr int looks_per_glance = 32;

void relax_processor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

bool Doorbell::wait_for_change(std::uint32_t seen, Duration budget) noexcept {
  if (budget <= Duration::zero()) {
    return value() != seen;
  }
  // On the ringer's own processor, spinning only keeps the ringer from running.
  const bool may_spin = ringer_cpu_.load(std::memory_order_relaxed) != sched_getcpu();
  if (may_spin && glance(seen)) {
    return true;
  }
  const auto start = std::chrono::steady_clock::now();
  for (Duration waited{}; value() == seen; waited = std::chrono::steady_clock::now() - start) {
    if (waited >= budget) {
      return false;
    }
    if (!may_spin || waited >= longest_spin) {
      sleep(seen, budget - waited);
    } else if (glance(seen)) {
      break;
    }
  }
  return true;
}

bool Doorbell::glance(std::uint32_t seen) const noexcept {
  for (int look = 0; look < looks_per_glance; ++look) {
    if (value() != seen) {
      return true;
    }
    relax_processor();
  }
  return false;
}

void Doorbell::sleep(std::uint32_t seen, Duration budget) noexcept {
  if ((word_.fetch_or(asleep_flag, std::memory_order_relaxed) & ~asleep_flag) == seen) {
    const timespec timeout{.tv_sec = budget / 1s, .tv_nsec = (budget % 1s).count()};
    syscall(SYS_futex, &word_, FUTEX_WAIT, seen | asleep_flag, &timeout);
  }
  word_.fetch_and(~asleep_flag, std::memory_order_relaxed);
}

void Doorbell::wake() noexcept {
  syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX);
}

}  // namespace orrery

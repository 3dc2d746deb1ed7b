#include "orrery/realtime/system_clock.hpp"

#include <cerrno>
#include <ctime>

#include <sys/prctl.h>
#include <sys/resource.h>

namespace orrery {
namespace {

/// A shorter sleep may be over before the kernel has switched to anything else.
constexpr Duration shortest_sure_sleep = std::chrono::microseconds(20);

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

MonotonicTime SystemClock::now() noexcept {
  return MonotonicTime(read_clock(CLOCK_MONOTONIC));
}

void SystemClock::sleep_until(MonotonicTime deadline) noexcept {
  sleeps_ += deadline - now() >= shortest_sure_sleep ? 1 : 0;
  const auto whole = std::chrono::floor<std::chrono::seconds>(deadline);
  const timespec time{.tv_sec = whole.time_since_epoch().count(),
                      .tv_nsec = (deadline - whole).count()};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr) == EINTR) {
  }
}

MonotonicTime SystemClock::spin_until(MonotonicTime deadline) noexcept {
  // No pause instruction: it adds to the lateness, and invites a hypervisor to take the CPU away.
  auto time = now();
  while (time < deadline) {
    time = now();
  }
  return time;
}

std::optional<ThreadUsage> SystemClock::usage() noexcept {
  rusage counts{};
  if (getrusage(RUSAGE_THREAD, &counts) != 0) {
    return std::nullopt;
  }
  // The times in `counts` are only as fresh as the kernel's last timer tick.
  return ThreadUsage{.cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID),
                     .minor_faults = counts.ru_minflt,
                     .major_faults = counts.ru_majflt,
                     .blocks = counts.ru_nvcsw - sleeps_,
                     .preemptions = counts.ru_nivcsw};
}

void sharpen_timers() {
  // In nanoseconds. Zero would mean the default.
  prctl(PR_SET_TIMERSLACK, 1UL);
}

}  // namespace orrery

#pragma once

#include <algorithm>
#include <ctime>

#include <sys/time.h>

#include "threads.hpp"

namespace orrery::hosted {

/// Longer than any run, and short enough to add to a date.
inline constexpr std::int64_t most_seconds = 4'600'000'000;

/// Null is valid, and means no time-out.
inline bool is_valid(const timespec* time) {
  return time == nullptr || (time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < second);
}

inline Time to_time(const timespec& time) {
  return std::min(time.tv_sec, most_seconds) * second + time.tv_nsec;
}

inline Time to_time(const timeval& time) {
  return std::min(time.tv_sec, most_seconds) * second + time.tv_usec * microsecond;
}

inline timespec to_timespec(Time time) {
  return {time / second, time % second};
}

inline timeval to_timeval(Time time) {
  return {time / second, time % second / microsecond};
}

inline Time left_until(Time deadline) {
  return std::max<Time>(deadline - now, 0);
}

/// The deadline of a time-out.
template <class Span>
Time after(const Span* span) {
  return span != nullptr ? now + to_time(*span) : never;
}

inline Time after_milliseconds(int count) {
  return count >= 0 ? now + count * millisecond : never;
}

/// When a clock shows that.
Time at(clockid_t clock, const timespec* reading);

/// What it shows now, at no cost.
Time reading_of(clockid_t clock);

/// Whether a thread can sleep on it, and a timer be set.
bool tells_time(clockid_t clock);

/// The C library reads clocks without a system call, in code that the kernel maps into each
/// process. This turns that code into system calls.
void divert_vdso();

}  // namespace orrery::hosted

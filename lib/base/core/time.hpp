#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "orrery/core/result.hpp"

namespace orrery {

using Duration = std::chrono::nanoseconds;

/// Tags simulation time, which has no now(): it is wherever the event scheduler stands.
struct SimClock {
  using duration = Duration;
};

using SimTime = std::chrono::time_point<SimClock, Duration>;
using MonotonicTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using ZuluTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

/// Later than anything that can run.
inline constexpr SimTime never = SimTime::max();

/// `time + delay`, or `never` where that overflows. `delay` is not negative.
constexpr SimTime after(SimTime time, Duration delay) {
  return time > never - delay ? never : time + delay;
}

/// For a model's arithmetic only.
constexpr double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Reads seconds ("0.1", "1e-3") or a number with a unit ("250 us"), exactly or not at all.
Result<Duration> parse_duration(std::string_view text);

/// Exact decimal seconds without trailing zeros: "1.03", "30".
std::string format_seconds(Duration duration);

inline std::string format_seconds(SimTime time) {
  return format_seconds(time.time_since_epoch());
}

/// Three significant digits and a unit, for people: "3.12 ms".
std::string format_rounded(Duration duration);

}  // namespace orrery

#include "orrery/run/stall_watch.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// Well above the longest that a healthy scheduler thread sleeps.
constexpr Duration stall_threshold = 250ms;

}  // namespace

std::string Stall::describe() const {
  return fmt::format("{} has not returned for {}", culprit, format_rounded(duration));
}

void StallWatch::poll(const SimulationMaster& master, MonotonicTime now) {
  // A long gap between polls means that the whole process stood still, as under a debugger.
  const auto passed = std::min<Duration>(now - last_poll_.value_or(now), 100ms);
  last_poll_ = now;
  const auto heartbeat = master.heartbeat();
  silence_ = std::exchange(last_heartbeat_, heartbeat) == heartbeat ? silence_ + passed : 0ns;
  if (silence_ < stall_threshold) {
    stall_.reset();
    return;
  }
  const auto* culprit = master.executive().busy_with();
  stall_ = Stall{culprit != nullptr ? *culprit : "the scheduler", silence_,
                 silence_ > master.simulation().settings.sync_timeout};
}

}  // namespace orrery

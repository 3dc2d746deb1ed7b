#pragma once

#include <utility>

#include "orrery/sim/timeline.hpp"

namespace orrery {

/// Simulation time stands still until `poll(budget)` returns true, or the run is stopped.
template <class Poll>
WaitOutcome pause_until(Timeline& timeline, std::string_view what, Poll poll) {
  bool is_shown = false;  // The status names a wait once its first poll has failed.
  return timeline.wait(
      {.on = what, .timeout = Duration::max(), .is_input = false},
      [&](Duration budget) { return std::exchange(is_shown, true) && poll(budget); });
}

/// Simulation time stands still for `work`, which is thus no overrun.
template <class Work>
void pause_for(Timeline& timeline, std::string_view what, Work work) {
  pause_until(timeline, what, [&](Duration /*budget*/) {
    work();
    return true;
  });
}

}  // namespace orrery

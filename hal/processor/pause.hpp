#pragma once

#include <utility>

#include "orrery/sim/timeline.hpp"

namespace orrery {

/// Simulation time stands still for `work`, which is thus no overrun.
template <class Work>
void pause_for(Timeline& timeline, std::string_view what, Work work) {
  bool is_shown = false;  // The status names a wait once its first poll has failed.
  timeline.wait({.on = what, .timeout = Duration::max(), .is_input = false}, [&](Duration) {
    if (!std::exchange(is_shown, true)) {
      return false;
    }
    work();
    return true;
  });
}

}  // namespace orrery

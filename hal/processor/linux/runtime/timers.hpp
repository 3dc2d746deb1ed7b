#pragma once

#include "threads.hpp"

namespace orrery::hosted {

/// Of those that are due. Returns when the next is.
Time fire_timers();

/// A thread has taken the signal of that timer. Returns how many more expiries it stands for.
int take_overruns(int timer_id);

}  // namespace orrery::hosted

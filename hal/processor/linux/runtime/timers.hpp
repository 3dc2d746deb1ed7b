#pragma once

#include "threads.hpp"

namespace orrery::hosted {

class File;

/// Calls the file's on_time() then, in place of any earlier wish.
void remind(File& file, Time time);

void end_timer_of(const File& file);

/// Of those that are due. Returns when the next is.
Time fire_timers();

/// A thread has taken the signal of that timer. Returns how many more expiries it stands for.
int take_overruns(int timer_id);

}  // namespace orrery::hosted

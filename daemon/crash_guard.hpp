#pragma once

namespace orrery {

/// From now on, a signal that is about to kill the process first makes the armed bench safe, or a
/// card would go on transmitting, closes the run file, and names the model that crashed. The signal
/// then does what it would have done. A model's exit(), quick_exit() or _exit() does the same, and
/// has the status of a run that failed.
void guard_against_crashes();

}  // namespace orrery

#pragma once

#include "orrery/writer/track.hpp"

namespace orrery {

/// For a paced run: one for its overruns, and the frames around them.
void add_overrun_track(Journal& journal);

}  // namespace orrery

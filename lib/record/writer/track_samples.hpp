#pragma once

#include "orrery/writer/track.hpp"

namespace orrery {

/// One for each rate at which the scenario has parameters recorded.
void add_sample_tracks(Journal& journal);

}  // namespace orrery

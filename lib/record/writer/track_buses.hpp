#pragma once

#include "orrery/writer/track.hpp"

namespace orrery {

/// One for the traffic of each MIL-STD-1553 bus.
void add_bus_tracks(Journal& journal);

}  // namespace orrery

#pragma once

#include <memory>

#include "orrery/config/node.hpp"
#include "orrery/realtime/paced_tick_source.hpp"

namespace orrery {

/// Reads `speed`, `overrun` and `realtime` from a scenario's `bench`.
RealtimeOptions read_realtime_options(Mapping& bench);

std::unique_ptr<TickSource> read_realtime_tick_source(Mapping& bench);

}  // namespace orrery

#pragma once

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/config/node.hpp"
#include "orrery/sim/assembly.hpp"

namespace orrery {

/// Reads the monitor's keys of one entry of `buses`, and of that bus under `bench`. The bus has
/// joined the simulation, and has not been added yet.
void read_monitor_keys(Mapping& entry, Mapping& bench_entry, Mil1553Bus& bus, Assembly& assembly);

}  // namespace orrery

#pragma once

#include "orrery/config/node.hpp"
#include "orrery/sim/assembly.hpp"

namespace orrery {

/// Reads a scenario's `emulator`, and the key of that name under `bench`. It touches no hardware.
void read_emulator(const Node& node, const Node& bench, Assembly& assembly);

}  // namespace orrery

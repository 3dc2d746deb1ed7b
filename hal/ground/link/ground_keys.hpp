#pragma once

#include "orrery/config/node.hpp"
#include "orrery/sim/assembly.hpp"

namespace orrery {

/// Reads `ground` and `bench.ground`. With or without them, it has the OBC's names checked.
void read_ground(const Node& node, const Node& bench, Assembly& assembly);

}  // namespace orrery

#pragma once

#include <vector>

namespace orrery {

struct Method;
struct Registry;

/// MIL-STD-1553B: `type: mil1553` in `buses`, a stream for each bus, and `bus.watch`.
void mil1553_module(Registry& registry);

std::vector<Method> bus_methods();

}  // namespace orrery

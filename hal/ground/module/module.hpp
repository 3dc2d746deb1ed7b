#pragma once

#include <vector>

namespace orrery {

struct Method;
struct Registry;

/// Telecommands and telemetry: the ground link, the stream `telemetry` and the `packets` methods.
void ground_module(Registry& registry);

std::vector<Method> packet_methods();

}  // namespace orrery

#pragma once

namespace orrery {

struct Registry;

/// Telecommands and telemetry: `bench.ground`.
void ground_module(Registry& registry);

}  // namespace orrery

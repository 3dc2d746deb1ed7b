#pragma once

namespace orrery {

struct Registry;

/// The pulse per second: `pps`, `bench.pps` and `bench.tick: pps`.
void pps_module(Registry& registry);

}  // namespace orrery

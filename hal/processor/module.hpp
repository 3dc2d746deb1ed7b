#pragma once

namespace orrery {

struct Registry;

/// The emulated flight processor: `emulator` and `bench.emulator`.
void processor_module(Registry& registry);

}  // namespace orrery

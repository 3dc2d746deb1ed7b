#pragma once

namespace orrery {

struct Registry;

/// Other simulators over Ethernet: `peers`.
void peer_module(Registry& registry);

}  // namespace orrery

#pragma once

namespace orrery {

struct Registry;

/// MIL-STD-1553B: `type: mil1553` in `buses`.
void mil1553_module(Registry& registry);

}  // namespace orrery

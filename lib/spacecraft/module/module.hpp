#pragma once

namespace orrery {

struct Registry;

/// The demo's equipment and computer, for `model:`.
void spacecraft_module(Registry& registry);

}  // namespace orrery

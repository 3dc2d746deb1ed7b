#pragma once

#include "orrery/scenario/registry.hpp"

namespace orrery {

/// What all the modules of this build have registered.
const Registry& built_in_registry();

/// Adds nothing, unless a source of orrery_programs() in daemon/CMakeLists.txt defines it again.
void extra_module(Registry& registry);

}  // namespace orrery

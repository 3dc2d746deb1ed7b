#pragma once

#include <vector>

namespace orrery {

struct Method;
struct Registry;

/// The emulated flight processor: its keys, the stream `console` and the `emulator` methods.
void processor_module(Registry& registry);

std::vector<Method> emulator_methods();
std::vector<Method> debug_methods();

}  // namespace orrery

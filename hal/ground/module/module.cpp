#include "orrery/ground_module/module.hpp"

#include "orrery/ground/ground_keys.hpp"
#include "orrery/scenario/registry.hpp"

namespace orrery {

void ground_module(Registry& registry) {
  registry.parts.push_back({.name = "ground", .read = read_ground, .is_compared = false});
}

}  // namespace orrery

#pragma once

#include <string>
#include <vector>

#include "orrery/config/documents.hpp"
#include "orrery/scenario/registry.hpp"

namespace orrery {

struct Setting {
  std::string key;    ///< "equipment[2].settings.inertia"
  std::string value;  ///< Empty for a file, which may lie elsewhere on another host.
};

/// What a scenario says of its equipment, buses and parts that can change a value, so that a
/// checkpoint fits only a scenario that says the same. The scenario has been read without mistakes.
std::vector<Setting> compared_settings(const Node& root, const Documents& documents,
                                       const Registry& registry);

}  // namespace orrery

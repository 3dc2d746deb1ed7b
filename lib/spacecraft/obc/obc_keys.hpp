#pragma once

#include <memory>

#include "orrery/config/node.hpp"
#include "orrery/sim/assembly.hpp"
#include "orrery/sim/model_adapter.hpp"

namespace orrery {

std::unique_ptr<ModelAdapter> read_obc(const std::string& id, Mapping& entry,
                                       const LabelSource& labels);
std::unique_ptr<ModelAdapter> read_ttc(const std::string& id, Mapping& entry,
                                       const LabelSource& labels);

/// Once all equipment and buses are there: records a mistake for a name in the OBC's keys that
/// leads nowhere.
void check_obc_names(const Assembly& assembly);

}  // namespace orrery

#pragma once

#include <memory>
#include <string>

#include "orrery/config/node.hpp"
#include "orrery/sim/model_adapter.hpp"

namespace orrery {

/// Reads an entry of `equipment` that has the key `fmu`.
std::unique_ptr<ModelAdapter> read_fmu_equipment(const std::string& id, Mapping& entry,
                                                 const LabelSource& labels);

}  // namespace orrery

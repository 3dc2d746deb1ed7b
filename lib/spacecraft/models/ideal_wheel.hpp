#pragma once

#include <memory>
#include <string>

#include "orrery/sim/equipment.hpp"

namespace orrery {

/// A reaction wheel without friction or limits. IN `aocs.ID.torque_cmd`, OUT `aocs.ID.speed`.
std::unique_ptr<Equipment> make_ideal_wheel(const std::string& id);

}  // namespace orrery

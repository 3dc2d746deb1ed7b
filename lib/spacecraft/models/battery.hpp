#pragma once

#include <memory>
#include <string>

#include "orrery/models/power.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

std::unique_ptr<Equipment> make_battery(const std::string& id,
                                        const BatterySettings& settings = {});

}  // namespace orrery

#pragma once

#include <memory>
#include <string>

#include "orrery/models/power.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

std::unique_ptr<Equipment> make_solar_array(const std::string& id,
                                            const SolarArraySettings& settings = {});

}  // namespace orrery

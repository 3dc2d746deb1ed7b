#pragma once

#include <memory>
#include <string>

#include "orrery/models/power.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

/// Power conditioning and distribution: it charges the battery, and switches and sheds the loads.
std::unique_ptr<Equipment> make_pcdu(const std::string& id, const PcduSettings& settings = {});

}  // namespace orrery

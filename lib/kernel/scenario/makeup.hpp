#pragma once

#include "orrery/scenario/outline.hpp"
#include "orrery/worker/message.hpp"

namespace orrery {

/// What a master and a worker that attaches compare, so that the run is made of what it records.
Makeup makeup_of(const EquipmentItem& item, const Registry& registry);

}  // namespace orrery

#pragma once

#include <vector>

#include "orrery/control/call.hpp"
#include "orrery/control/condition.hpp"

namespace orrery::checks {

/// Reads the `conditions` of a request. Throws RpcError.
std::vector<Condition> requested_conditions(const Call& call);

}  // namespace orrery::checks

#pragma once

#include <vector>

#include "orrery/checks/signal_flow.hpp"
#include "orrery/methods/call.hpp"

namespace orrery::checks {

/// Reads the `conditions` of a request. Throws RpcError.
std::vector<Condition> requested_conditions(const Call& call, const SignalFlow& flow);

/// Asks nothing of that port's value but that it is as fresh as the request wants.
Condition requested_port(const Call& request, const std::string& name, const SignalFlow& flow);

}  // namespace orrery::checks

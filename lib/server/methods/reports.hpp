#pragma once

#include "orrery/rpc/rpc_error.hpp"
#include "orrery/run/summary.hpp"
#include "orrery/run/supervisor.hpp"

// What is said of a scenario that has been built, or could not be.
namespace orrery {

/// Each model with its period and, when paced, what its step costs.
Json equipment_json(const Scenario& scenario);

RpcError rpc_error(const LoadFailure& failure);

/// What `orrery check` prints.
Json check_json(const Scenario& scenario);

}  // namespace orrery

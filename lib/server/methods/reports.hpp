#pragma once

#include "orrery/rpc/rpc_error.hpp"
#include "orrery/run/summary.hpp"
#include "orrery/run/supervisor.hpp"

namespace orrery {

/// The result of `status`. It does not need the scheduler thread, so it works when that is stuck.
Json status_json(const Supervisor& supervisor, std::optional<Progress> progress = std::nullopt);

/// Each model with its period and, when paced, what its step costs.
Json equipment_json(const Scenario& scenario);

RpcError rpc_error(const LoadFailure& failure);

/// What `orrery check` prints.
Json check_json(const Scenario& scenario);

}  // namespace orrery

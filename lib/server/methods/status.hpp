#pragma once

#include "orrery/rpc/json.hpp"
#include "orrery/run/supervisor.hpp"

namespace orrery {

/// The result of `status`. It does not need the scheduler thread, so it works when that is stuck.
Json status_json(const Supervisor& supervisor, std::optional<Progress> progress = std::nullopt);

}  // namespace orrery

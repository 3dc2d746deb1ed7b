#pragma once

#include "orrery/rpc/json_text.hpp"
#include "orrery/run/supervisor.hpp"

namespace orrery {

/// The result of `status`. It does not need the scheduler thread, so it works when that is stuck.
JsonText status_text(const Supervisor& supervisor, std::optional<Progress> progress = std::nullopt);

}  // namespace orrery

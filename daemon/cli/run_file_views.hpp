#pragma once

#include "daemon/cli/views.hpp"

namespace orrery::view {

// Both of what `orrery info --json` prints.
std::string run_file(const Json& info);
std::string recorded_parameters(const Json& info);

std::string diff(const Json& diff);

}  // namespace orrery::view

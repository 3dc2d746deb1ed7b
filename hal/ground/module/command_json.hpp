#pragma once

#include "orrery/mission/database.hpp"
#include "orrery/rpc/json.hpp"

// A database's commands as people list them.
namespace orrery {

/// With the arguments that can be given, and what each takes.
Json command_json(const mission::Database& database, mission::ContainerId command);

/// Those whose names fit the pattern.
Json commands_json(const mission::Database& database, mission::Direction way,
                   std::string_view pattern);

}  // namespace orrery

#pragma once

#include "orrery/mission/encoder.hpp"
#include "orrery/rpc/json.hpp"

// A database's commands as people list and type them.
namespace orrery {

/// With the arguments that can be given, and what each takes.
Json command_json(const mission::Database& database, mission::ContainerId command);

/// Those whose names fit the pattern.
Json commands_json(const mission::Database& database, mission::Direction way,
                   std::string_view pattern);

/// As mission::encode_command(), but commas part the items of a list, unless they can be in one.
Result<std::string> encode_typed(const mission::Database& database, mission::ContainerId command,
                                 mission::Arguments arguments,
                                 std::optional<mission::PacketCrc> crc);

}  // namespace orrery

#pragma once

#include "orrery/mission/encoder.hpp"

namespace orrery {

/// As mission::encode_command(), but commas part the items of a list, unless they can be in one.
Result<std::string> encode_typed(const mission::Database& database, mission::ContainerId command,
                                 mission::Arguments arguments,
                                 std::optional<mission::PacketCrc> crc);

}  // namespace orrery

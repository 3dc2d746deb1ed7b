#pragma once

#include "orrery/mission/database.hpp"

namespace orrery::xtce {

/// The name of the AncillaryData that says whether containers are CCSDS space packets.
inline constexpr std::string_view space_packets_key = "orrery.space_packets";

/// XTCE 1.1 or 1.2. `file` is for messages. It fails only if the file as a whole is no XTCE, or is
/// beyond a limit: a broken definition is one of the database's flaws.
tl::expected<mission::Database, Mistake> read(std::string_view bytes, const std::string& file);

}  // namespace orrery::xtce

#pragma once

#include "orrery/mission/database.hpp"

namespace orrery::xtce {

/// XTCE 1.1 or 1.2. `file` is for messages. It fails only if the file as a whole is no XTCE, or is
/// beyond a limit: a broken definition is one of the database's flaws.
tl::expected<mission::Database, Mistake> read(std::string_view bytes, const std::string& file);

}  // namespace orrery::xtce

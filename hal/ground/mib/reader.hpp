#pragma once

#include "orrery/mission/database.hpp"
#include "orrery/mission/files.hpp"

namespace orrery::mib {

/// The tables of a SCOS-2000 MIB. It fails only if they are no MIB, or are beyond a limit: a broken
/// row is one of the database's flaws.
tl::expected<mission::Database, Mistake> read(const mission::Files& tables);

}  // namespace orrery::mib

#pragma once

#include <filesystem>

#include "orrery/mission/database.hpp"
#include "orrery/mission/files.hpp"

namespace orrery {

/// Whether it is an XTCE file or a MIB folder, by its kind or its first character; and not DBC.
bool is_mission_database(const std::filesystem::path& path);

tl::expected<mission::Files, Mistake> read_database_files(const std::filesystem::path& path);

tl::expected<mission::Database, Mistake> parse_database(const mission::Files& files);

}  // namespace orrery

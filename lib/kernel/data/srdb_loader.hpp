#pragma once

#include <filesystem>
#include <span>

#include "orrery/config/documents.hpp"
#include "orrery/data/srdb.hpp"

namespace orrery {

/// Reads a scenario's `srdb:` section, which may be absent. Mistakes go where the section's go.
Srdb read_srdb(const Node& section, Documents& documents);

/// For programs without a scenario. Each path is a file, or a folder of *.yaml and *.yml files.
/// The error lists every mistake, one to a line.
Result<Srdb> load_srdb(std::span<const std::filesystem::path> baselines,
                       std::span<const std::filesystem::path> missions = {});

}  // namespace orrery

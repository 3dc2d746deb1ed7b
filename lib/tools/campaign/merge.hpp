#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// Writes one report for the shards in `folders`, with their cases' files beside it. Shards that do
/// not belong together, or one given twice, are refused. The cases of one that is missing are
/// ERROR. `file_log` is told of the files in `out` that are removed or moved.
Result<Report> merge(std::span<const std::filesystem::path> folders,
                     const std::filesystem::path& out,
                     const std::function<void(const std::string&)>& file_log);

}  // namespace orrery::campaign

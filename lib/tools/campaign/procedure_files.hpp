#pragma once

#include <filesystem>
#include <vector>

#include "orrery/core/result.hpp"

namespace orrery::campaign {

/// A procedure, or those in a folder and below it, in name order. It fails rather than pass over a
/// file that looks like a procedure, or a place where one could be.
Result<std::vector<std::filesystem::path>> procedures_at(const std::filesystem::path& path);

}  // namespace orrery::campaign

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/result.hpp"

namespace orrery::campaign {

/// A procedure, or those in a folder and below it, in name order. It fails rather than pass over a
/// file that looks like a procedure, or a place where one could be.
Result<std::vector<std::filesystem::path>> procedures_at(const std::filesystem::path& path);

/// The requirements that a procedure's text exports, without running it: one that is left out must
/// do nothing. Nothing unless they are a plain list of strings, or there are none.
std::optional<std::vector<std::string>> declared_requirements(std::string_view script);

}  // namespace orrery::campaign

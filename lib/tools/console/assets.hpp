#pragma once

#include <map>
#include <string>

#include "orrery/console/http.hpp"
#include "orrery/core/result.hpp"

namespace orrery::console {

/// The page's files by name. They are read once, so no request ever names a file on disk.
using Assets = std::map<std::string, HttpResponse, std::less<>>;

Result<Assets> read_assets();

}  // namespace orrery::console

#pragma once

#include <chrono>
#include <filesystem>
#include <string>

#include "orrery/config/limits.hpp"
#include "orrery/core/result.hpp"

namespace orrery::config {

/// All of a file or a pipe, within the limit on size. The error gives the cause without the path.
Result<std::string> read_file(const std::filesystem::path& file,
                              std::chrono::seconds timeout = max_pipe_wait);

}  // namespace orrery::config

#pragma once

#include <chrono>
#include <cstddef>

namespace orrery::config {

// What one file may cost. Each is far above what a real scenario needs.
inline constexpr std::size_t max_file_mebibytes = 16;
inline constexpr std::size_t max_depth = 64;
inline constexpr std::size_t max_nodes = 2'000'000;  ///< An alias counts as all it stands for.
inline constexpr std::chrono::seconds max_pipe_wait{10};

}  // namespace orrery::config

#pragma once

#include <string>
#include <string_view>

#include "orrery/core/result.hpp"

namespace orrery {

/// Of a block's plain bytes. A reader refuses more, and an SQLite row holds little more.
inline constexpr std::size_t max_block_size = 900'000'000;

/// One zstd frame, with its size and a checksum.
std::string compress_block(std::string_view plain);

/// The error is the cause alone.
Result<std::string> expand_block(std::string_view frame);

}  // namespace orrery

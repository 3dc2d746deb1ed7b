#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "orrery/data/value.hpp"

namespace orrery {

/// Gives `count` rows of only those columns, from a file of that format. False if `bytes` are not a
/// table that has them.
[[nodiscard]] bool decode_samples(std::string_view bytes, int format, std::int64_t count,
                                  std::span<const std::size_t> columns, std::vector<Word>& rows);

}  // namespace orrery

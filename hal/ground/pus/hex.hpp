#pragma once

#include <string>
#include <vector>

#include "orrery/core/result.hpp"
#include "orrery/pus/fields.hpp"

namespace orrery::pus {

/// Two digits for each byte, after an optional 0x. Spaces may stand between bytes.
Result<std::vector<std::uint8_t>> parse_hex(std::string_view text, std::size_t max_bytes);

std::string format_hex(Bytes bytes);

}  // namespace orrery::pus

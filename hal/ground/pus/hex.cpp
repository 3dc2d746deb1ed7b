#include "orrery/pus/hex.hpp"

#include <charconv>

#include <fmt/format.h>

#include "orrery/core/text.hpp"

namespace orrery::pus {

Result<std::vector<std::uint8_t>> parse_hex(std::string_view text, std::size_t max_bytes) {
  std::vector<std::uint8_t> bytes;
  for (auto at = text.find_first_not_of(' ', text.starts_with("0x") ? 2 : 0);
       at != std::string_view::npos; at = text.find_first_not_of(' ', at + 2)) {
    if (bytes.size() == max_bytes) {
      return failure("the limit is " + std::to_string(max_bytes) + " bytes");
    }
    const auto digits = text.substr(at, 2);
    const auto* const end = digits.data() + digits.size();
    if (digits.size() != 2 ||
        std::from_chars(digits.data(), end, bytes.emplace_back(), 16).ptr != end) {
      return failure(quoted(digits) + " at character " + std::to_string(at + 1) +
                     " is not a byte; write two hexadecimal digits for each");
    }
  }
  return bytes;
}

std::string format_hex(Bytes bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace orrery::pus

#pragma once

#include <span>

#include "orrery/mission/database.hpp"

// Between the characters of a packet and UTF-8. Unlike iconv, this does not allocate.
namespace orrery::mission {

/// The bytes of one code unit.
constexpr std::size_t unit_of(Charset charset) noexcept {
  return charset >= Charset::utf16_big ? 2 : 1;
}

/// `room` is twice as large as the bytes. What is no character becomes U+FFFD.
std::string_view from_charset(Charset charset, std::string_view bytes,
                              std::span<char> room) noexcept;

/// It ends before a character that the set lacks, or that the room cannot hold.
Fit<std::string_view> to_charset(Charset charset, std::string_view text,
                                 std::span<char> room) noexcept;

}  // namespace orrery::mission

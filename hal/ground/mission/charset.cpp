#include "orrery/mission/charset.hpp"

#include "orrery/core/text.hpp"

namespace orrery::mission {
namespace {

constexpr char32_t lead_surrogates = 0xD800;
constexpr char32_t trail_surrogates = 0xDC00;
constexpr char32_t beyond_one_unit = 0x10000;

char* put_utf8(char32_t code, char* to) noexcept {
  int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < beyond_one_unit ? 2 : 3;
  *to++ = static_cast<char>(more == 0 ? code : 0xFF80U >> more | code >> 6 * more);
  while (more-- > 0) {
    *to++ = static_cast<char>(0x80U | (code >> 6 * more & 0x3FU));
  }
  return to;
}

/// Takes the first character off well-formed UTF-8.
char32_t take_utf8(std::string_view& text) noexcept {
  const auto first = static_cast<std::uint8_t>(text.front());
  const auto size = std::max(std::countl_one(first), 1);
  char32_t code = first & 0xFFU >> size;
  for (const auto byte : text.substr(1, size - 1)) {
    code = code << 6U | (static_cast<std::uint8_t>(byte) & 0x3FU);
  }
  text.remove_prefix(size);
  return code;
}

}  // namespace

std::string_view from_charset(Charset charset, std::string_view bytes,
                              std::span<char> room) noexcept {
  if (charset <= Charset::ascii) {
    return bytes;
  }
  const auto unit = unit_of(charset);
  if (unit == 2 && (bytes.starts_with("\xFE\xFF") || bytes.starts_with("\xFF\xFE"))) {
    charset = bytes.front() == '\xFE' ? Charset::utf16_big : Charset::utf16_little;
    bytes.remove_prefix(2);
  }
  const auto unit_at = [&](std::size_t at) -> char32_t {
    const char32_t first = static_cast<std::uint8_t>(bytes[at]);
    const char32_t last = static_cast<std::uint8_t>(bytes[at + unit - 1]);
    return unit == 1                       ? first
           : charset == Charset::utf16_big ? first << 8U | last
                                           : last << 8U | first;
  };
  auto* to = room.data();
  for (std::size_t at = 0; at + unit <= bytes.size(); at += unit) {
    auto code = unit_at(at);
    if ((code & ~0x3FFU) == lead_surrogates && at + 4 <= bytes.size() &&
        (unit_at(at + 2) & ~0x3FFU) == trail_surrogates) {
      at += 2;
      code = beyond_one_unit + ((code & 0x3FFU) << 10U | (unit_at(at) & 0x3FFU));
    }
    to = put_utf8((code & ~0x7FFU) == lead_surrogates ? U'\uFFFD' : code, to);
  }
  return {room.data(), to};
}

Fit<std::string_view> to_charset(Charset charset, std::string_view text,
                                 std::span<char> room) noexcept {
  if (charset == Charset::utf8) {
    return {text, true};
  }
  const auto unit = unit_of(charset);
  std::size_t size = 0;
  const auto put = [&](char32_t code) {
    for (std::size_t byte = 0; byte < unit; ++byte) {
      room[size++] =
          static_cast<char>(code >> 8 * (charset == Charset::utf16_big ? 1 - byte : byte));
    }
  };
  bool fits = is_utf8(text);
  while (fits && !text.empty()) {
    const auto code = take_utf8(text);
    fits = size + 2 * unit <= room.size() &&
           (unit == 2 || code < (charset == Charset::ascii ? 0x80U : 0x100U));
    if (fits && code >= beyond_one_unit) {
      put(lead_surrogates | (code - beyond_one_unit) >> 10U);
      put(trail_surrogates | (code & 0x3FFU));
    } else if (fits) {
      put(code);
    }
  }
  return {{room.data(), size}, fits};
}

}  // namespace orrery::mission

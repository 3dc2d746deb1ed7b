#include "daemon/cli/value_text.hpp"

#include <cmath>

#include "orrery/core/text.hpp"
#include "orrery/export/export.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery {

void append_real(TextBuffer& text, double real, Notation notation) {
  if (notation == Notation::words) {
    text.append_number(real, std::chars_format::general, 12);
  } else if (std::isfinite(real)) {
    text.append_real(real);
  } else {
    text.append(notation == Notation::json ? dump(format_real(real)) : format_real(real));
  }
}

void append_text(TextBuffer& text, std::string_view bytes, Notation notation) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (notation == Notation::words) {
    text.append(printable(bytes));
  } else if (notation == Notation::csv) {
    // A spreadsheet ends the text, or the file, at a zero byte.
    const bool is_sound = is_utf8(bytes) && bytes.find('\0') == std::string_view::npos;
    text.append(is_sound ? csv_text(bytes) : csv_text(printable(bytes)));
  } else if (std::ranges::all_of(bytes, is_plain)) {
    text.append("\"");
    text.append(bytes);
    text.append("\"");
  } else {
    text.append(dump(bytes));
  }
}

void append_hex(TextBuffer& text, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  auto* to = text.extend(2 * bytes.size());
  for (const std::uint8_t byte : bytes) {
    *to++ = digits[byte >> 4U];
    *to++ = digits[byte & 0xFU];
  }
}

}  // namespace orrery

#pragma once

#include <algorithm>

#include "daemon/cli/text_buffer.hpp"
#include "orrery/layout/encoding.hpp"

// Decoded values as text. It is written for speed: a file has millions.
namespace orrery {

enum class Notation : std::uint8_t { words, json, csv };

void append_real(TextBuffer& text, double real, Notation notation);

inline void append_number(TextBuffer& text, const Number& number, Notation notation) {
  if (const auto* whole = std::get_if<std::int64_t>(&number)) {
    text.append_number(*whole);
  } else {
    append_real(text, real_of(number), notation);
  }
}

/// An integer keeps all of its 64 bits.
inline void append_raw(TextBuffer& text, const Encoding& encoding, std::uint64_t raw,
                       Notation notation) {
  if (encoding.kind == Encoding::Kind::unsigned_integer) {
    text.append_number(raw);
  } else {
    append_number(text, encoding.raw_number(raw), notation);
  }
}

/// Quoted and escaped, as far as the notation needs it.
void append_text(TextBuffer& text, std::string_view bytes, Notation notation);

/// Two digits for each byte, and nothing around them.
void append_hex(TextBuffer& text, std::string_view bytes);

/// The ends of that many cells of CSV.
inline void append_commas(TextBuffer& text, std::size_t count) {
  std::fill_n(text.extend(count), count, ',');
}

}  // namespace orrery

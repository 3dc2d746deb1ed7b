#include "orrery/run_file/sample_block.hpp"

#include <array>
#include <cstring>
#include <utility>

namespace orrery {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Eight words, as a square of bytes.
using ByteSquare = std::array<Word, sizeof(Word)>;

/// Swaps the two off-diagonal corners of each square of 2 * `Side` bytes a side.
template <unsigned Side>
[[gnu::always_inline]] inline void swap_corners(ByteSquare& square, Word mask) {
#pragma GCC unroll 8
  for (unsigned row = 0; row < sizeof(Word); ++row) {
    if ((row & Side) == 0) {
      const auto difference = (square[row] >> 8 * Side ^ square[row + Side]) & mask;
      square[row] ^= difference << 8 * Side;
      square[row + Side] ^= difference;
    }
  }
}

[[gnu::always_inline]] inline void transpose(ByteSquare& square) {
  swap_corners<4>(square, 0x0000'0000'FFFF'FFFF);
  swap_corners<2>(square, 0x0000'FFFF'0000'FFFF);
  swap_corners<1>(square, 0x00FF'00FF'00FF'00FF);
}

}  // namespace

void encode_samples(std::span<const Word> rows, std::size_t width, std::string& bytes) {
  const auto count = rows.size() / width;
  bytes.assign(rows.size_bytes(), 0);
  for (std::size_t column = 0; column < width; ++column) {
    char* planes = &bytes[column * count * sizeof(Word)];
    Word above = 0;
    auto next_difference = [&above, width, words = rows.data(), at = column]() mutable {
      const auto word = words[at];
      at += width;
      return word - std::exchange(above, word);
    };
    std::size_t row = 0;
    for (ByteSquare square; row + square.size() <= count; row += square.size()) {
      Word any_change = 0;
#pragma GCC unroll 8
      for (auto& difference : square) {
        any_change |= difference = next_difference();
      }
      if (any_change == 0) {
        continue;
      }
      transpose(square);
#pragma GCC unroll 8
      for (std::size_t plane = 0; plane < square.size(); ++plane) {
        std::memcpy(planes + plane * count + row, &square[plane], sizeof(Word));
      }
    }
    for (; row < count; ++row) {
      const auto difference = next_difference();
      for (std::size_t plane = 0; plane < sizeof(Word); ++plane) {
        planes[plane * count + row] = static_cast<char>(difference >> 8 * plane);
      }
    }
  }
}

void decode_samples(std::string_view bytes, std::size_t count, std::span<const std::size_t> columns,
                    std::vector<Word>& rows) {
  rows.resize(count * columns.size());
  for (std::size_t place = 0; place < columns.size(); ++place) {
    const char* planes = &bytes[columns[place] * count * sizeof(Word)];
    Word word = 0;
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t plane = 0; plane < sizeof(Word); ++plane) {
        word += Word{static_cast<std::uint8_t>(planes[plane * count + row])} << 8 * plane;
      }
      rows[row * columns.size() + place] = word;
    }
  }
}

}  // namespace orrery

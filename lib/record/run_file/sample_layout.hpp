#pragma once

#include <cstddef>
#include <cstdint>

// What the encoder and the decoder of a block of samples agree on.
namespace orrery::sample_layout {

// A column's first byte.
inline constexpr std::uint8_t max_order = 7;  ///< Also the mask of the order.
inline constexpr std::uint8_t has_marks = 8;
inline constexpr std::uint8_t is_copy = 16;

constexpr std::size_t size_of_marks(std::size_t rows) {
  return (rows + 7) / 8;
}

}  // namespace orrery::sample_layout

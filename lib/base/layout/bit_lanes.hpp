#pragma once

#include <vector>

#include "orrery/layout/bit_field.hpp"

namespace orrery {

/// Fields at fixed places, each of which is a shift and a mask away from one machine word.
class BitLanes {
 public:
  /// It does not touch nine bytes.
  static bool can_hold(const BitField& field) noexcept {
    return field.start % 8 + field.width <= 64;
  }

  /// The fields lie in the first `size` bytes.
  BitLanes(std::span<const BitField> fields, std::size_t size) : size_(size) {
    std::size_t at = 0;
    for (const auto& field : fields) {
      if (field.start < 8 * at || field.end() > 8 * at + 64) {
        at = std::min(field.start / 8, std::max<std::size_t>(size, 8) - 8);
      }
      const bool is_big = field.order == std::endian::big;
      are_all_big_ &= is_big;
      const auto shift = is_big ? 8 * at + 64 - field.end() : field.start - 8 * at;
      lanes_.push_back(
          {field.mask(), static_cast<std::uint32_t>(at), static_cast<std::uint8_t>(shift), is_big});
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Gives `take` the bits of each field in turn. There are size() bytes or more.
  [[gnu::always_inline]] void unpack(std::string_view bytes, auto take) const noexcept {
    std::uint64_t padded = 0;
    const auto* from = bytes.data();
    if (bytes.size() < sizeof padded) {
      std::copy_n(from, size_, reinterpret_cast<char*>(&padded));
      from = reinterpret_cast<const char*>(&padded);
    }
    if (are_all_big_) {  // As in nearly all packets, where a branch in each lane would show.
#pragma GCC unroll 4
      for (const auto& lane : lanes_) {
        take(in_byte_order<std::endian::big>(word_at(from + lane.at)) >> lane.shift & lane.mask);
      }
      return;
    }
    for (const auto& lane : lanes_) {
      take(lane.in_order(word_at(from + lane.at)) >> lane.shift & lane.mask);
    }
  }

  /// Writes size() bytes, with what `give` returns for each field in turn, and zeros between them.
  [[gnu::always_inline]] void pack(std::span<char> bytes, auto give) const noexcept {
    if (size_ > 8) {
      std::ranges::fill(bytes.first(size_), 0);
    }
    std::uint64_t word = 0;
    std::size_t at = 0;
    for (const auto& lane : lanes_) {
      if (lane.at != at) {
        store(&bytes[at], word);
        at = lane.at;
        word = word_at(&bytes[at]);
      }
      word = lane.in_order((lane.in_order(word) & ~(lane.mask << lane.shift)) | (give() & lane.mask)
                                                                                    << lane.shift);
    }
    std::copy_n(reinterpret_cast<const char*>(&word), std::min(size_, sizeof word),
                bytes.data() + at);
  }

 private:
  struct Lane {
    [[nodiscard]] std::uint64_t in_order(std::uint64_t word) const noexcept {
      return is_big ? in_byte_order<std::endian::big>(word) : word;
    }

    std::uint64_t mask;
    std::uint32_t at;  ///< The first byte of its word.
    std::uint8_t shift;
    bool is_big;
  };

  static std::uint64_t word_at(const char* place) noexcept {
    std::uint64_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word;
  }

  std::vector<Lane> lanes_;
  std::size_t size_;
  bool are_all_big_ = true;
};

}  // namespace orrery

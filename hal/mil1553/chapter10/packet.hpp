#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "orrery/core/bytes.hpp"

// The packets of IRIG 106 Chapter 10.
namespace orrery::chapter10 {

/// Of the recorder's 10 MHz counter, which has 48 bits.
using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, 10'000'000>>;

inline constexpr std::string_view sync_pattern = "\x25\xEB";
inline constexpr std::size_t header_size = 24;
inline constexpr std::size_t secondary_header_size = 12;
inline constexpr std::size_t max_packet_size = std::size_t{512} << 10U;
inline constexpr std::size_t max_setup_size = std::size_t{128} << 20U;

enum class PacketType : std::uint8_t { setup = 0x01, time = 0x11, mil1553 = 0x19 };

namespace packet_flag {
inline constexpr std::uint8_t checksum = 0x03;     ///< None, or 8, 16 or 32 bits.
inline constexpr std::uint8_t time_format = 0x0C;  ///< Of the secondary header.
inline constexpr std::uint8_t overflow = 0x10;
inline constexpr std::uint8_t secondary_stamps = 0x40;  ///< Messages are stamped in that format.
inline constexpr std::uint8_t secondary_header = 0x80;
}  // namespace packet_flag

/// A 1553 packet's data are a word of 32 bits, and then each message behind a header of its own.
namespace block {
inline constexpr std::size_t first = 4;
inline constexpr std::size_t status_at = 8;
inline constexpr std::size_t gaps_at = 10;
inline constexpr std::size_t length_at = 12;
inline constexpr std::size_t words_at = 14;

inline constexpr std::uint16_t line_b = 1U << 13U;
inline constexpr std::uint16_t rt_to_rt = 1U << 11U;

/// Which bit of a message its time stamp is of. It is in the top bits of the first word.
enum class Tag : std::uint8_t { last_bit, first_bit, end_of_command };
inline constexpr unsigned tag_shift = 30;
inline constexpr std::uint32_t count_mask = 0xFF'FFFF;
}  // namespace block

/// The sum of `bytes` as words of 1, 2 or 4 bytes, in as many bytes.
std::uint32_t checksum_of(std::string_view bytes, std::size_t width) noexcept;

struct Header {
  std::uint16_t channel = 0;
  std::uint32_t packet_size = 0;
  std::uint32_t data_size = 0;
  std::uint8_t sequence = 0;
  std::uint8_t flags = 0;
  PacketType type{};
  std::uint64_t counter = 0;  ///< Only the low 48 bits count.

  /// Nothing unless `bytes` begin with the sync pattern and a right header checksum.
  static std::optional<Header> read(std::string_view bytes) noexcept;

  /// Fills header_size bytes.
  void write(char* place) const noexcept;

  [[nodiscard]] bool has(std::uint8_t flag) const noexcept { return (flags & flag) != 0; }
  [[nodiscard]] std::size_t data_offset() const noexcept;
  [[nodiscard]] std::size_t checksum_size() const noexcept;
  [[nodiscard]] bool has_possible_sizes() const noexcept;
};

}  // namespace orrery::chapter10

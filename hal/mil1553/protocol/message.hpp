#pragma once

#include <optional>
#include <span>

#include "orrery/mil1553/words.hpp"

namespace orrery::mil1553 {

/// The ten formats.
enum class Format : std::uint8_t {
  bc_to_rt,
  rt_to_bc,
  rt_to_rt,
  mode,
  mode_transmit,
  mode_receive,
  broadcast,
  broadcast_rt_to_rt,
  broadcast_mode,
  broadcast_mode_receive,
};

/// `command` is the message's first word.
Format format_of(CommandWord command, bool is_rt_to_rt) noexcept;

/// What a monitor found wrong with a message. The values are those of IRIG 106 Chapter 10.
namespace error_bit {
inline constexpr std::uint16_t message = 1U << 12U;  ///< Set beside each of the others.
inline constexpr std::uint16_t format = 1U << 10U;
inline constexpr std::uint16_t timeout = 1U << 9U;
inline constexpr std::uint16_t word_count = 1U << 5U;
inline constexpr std::uint16_t sync = 1U << 4U;
inline constexpr std::uint16_t invalid_word = 1U << 3U;
}  // namespace error_bit

/// One message, as a monitor saw it. Each attempt of a transfer is a message of its own.
struct Message {
  /// Two commands, two statuses, and room for more data words than are allowed.
  static constexpr std::size_t max_words = 40;

  SimTime time;  ///< When its first word began.
  SimTime end;   ///< When its last word ended, or the controller gave up waiting.
  /// Of each status word, from mid-parity to mid-sync. Zero if it did not come.
  std::array<Duration, 2> response_times{};
  /// The card's own terminals that accepted it, one bit for each address.
  std::uint32_t taken_by = 0;
  std::uint32_t tag = 0;     ///< The Transfer's. Zero if another controller sent it.
  std::uint8_t attempt = 0;  ///< Above zero, it is a retry.
  bool is_last_attempt = true;
  Line line = Line::a;
  bool is_rt_to_rt = false;
  std::uint16_t errors = 0;
  std::uint8_t size = 0;
  std::array<std::uint16_t, max_words> words{};  ///< In the order in which they were on the bus.

  [[nodiscard]] CommandWord command() const noexcept { return {words[0]}; }
  [[nodiscard]] Format format() const noexcept { return format_of(command(), is_rt_to_rt); }

  /// The data words that were on the bus, however many they should have been.
  [[nodiscard]] std::span<const std::uint16_t> data() const noexcept;

  /// The first status word; or with 1, the receiver's in a transfer between terminals.
  [[nodiscard]] std::optional<std::uint16_t> status(std::size_t which = 0) const noexcept;
};

}  // namespace orrery::mil1553

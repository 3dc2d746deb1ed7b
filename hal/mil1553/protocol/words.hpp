#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "orrery/core/time.hpp"

// The words of MIL-STD-1553B.
namespace orrery::mil1553 {

inline constexpr Duration word_time = std::chrono::microseconds(20);
inline constexpr unsigned broadcast_address = 31;
inline constexpr std::size_t max_data_words = 32;

enum class Line : std::uint8_t { a, b };

inline constexpr std::array<std::string_view, 2> line_names{"A", "B"};

constexpr Line other_than(Line line) {
  return line == Line::a ? Line::b : Line::a;
}

enum class ModeCode : std::uint8_t {
  dynamic_bus_control = 0,
  synchronise = 1,
  transmit_status = 2,
  initiate_self_test = 3,
  transmitter_shutdown = 4,
  override_transmitter_shutdown = 5,
  inhibit_terminal_flag = 6,
  override_inhibit_terminal_flag = 7,
  reset = 8,
  transmit_vector = 16,
  synchronise_with_data = 17,
  transmit_last_command = 18,
  transmit_built_in_test = 19,
  selected_transmitter_shutdown = 20,
  override_selected_transmitter_shutdown = 21,
};

struct CommandWord {
  std::uint16_t bits = 0;

  /// `count` is 1 to 32 words, or the mode code if the subaddress is 0 or 31.
  static constexpr CommandWord make(unsigned address, bool transmit, unsigned subaddress,
                                    unsigned count) {
    return {static_cast<std::uint16_t>(address << 11U | (transmit ? 1U : 0U) << 10U |
                                       subaddress << 5U | (count & 31U))};
  }

  [[nodiscard]] constexpr unsigned address() const { return bits >> 11U; }
  /// Whether the terminal sends.
  [[nodiscard]] constexpr bool is_transmit() const { return (bits & 0x400U) != 0; }
  [[nodiscard]] constexpr unsigned subaddress() const { return bits >> 5U & 31U; }
  [[nodiscard]] constexpr bool is_broadcast() const { return address() == broadcast_address; }
  [[nodiscard]] constexpr bool is_mode_code() const { return subaddress() % 31 == 0; }
  [[nodiscard]] constexpr ModeCode mode_code() const { return static_cast<ModeCode>(bits & 31U); }

  /// How many data words the message should have.
  [[nodiscard]] constexpr unsigned data_words() const {
    const unsigned count = bits & 31U;
    return is_mode_code() ? count / 16 : (count + 31) % 32 + 1;
  }

  bool operator==(const CommandWord&) const = default;
};

/// The flags of a status word. The terminal's address is above them.
namespace status_bit {
inline constexpr std::uint16_t message_error = 1U << 10U;
inline constexpr std::uint16_t instrumentation = 1U << 9U;
inline constexpr std::uint16_t service_request = 1U << 8U;
inline constexpr std::uint16_t broadcast_received = 1U << 4U;
inline constexpr std::uint16_t busy = 1U << 3U;
inline constexpr std::uint16_t subsystem_flag = 1U << 2U;
inline constexpr std::uint16_t dynamic_bus_acceptance = 1U << 1U;
inline constexpr std::uint16_t terminal_flag = 1U << 0U;
}  // namespace status_bit

}  // namespace orrery::mil1553

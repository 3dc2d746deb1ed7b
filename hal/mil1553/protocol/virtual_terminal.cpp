#include "orrery/mil1553/virtual_terminal.hpp"

#include <algorithm>
#include <initializer_list>

namespace orrery::mil1553 {
namespace {

constexpr std::uint32_t mode_code_set(std::initializer_list<unsigned> codes) {
  std::uint32_t set = 0;
  for (const auto code : codes) {
    set |= 1U << code;
  }
  return set;
}

// Table I of the standard.
constexpr auto transmit_mode_codes = mode_code_set({0, 1, 2, 3, 4, 5, 6, 7, 8, 16, 18, 19});
constexpr auto receive_mode_codes = mode_code_set({17, 20, 21});
constexpr auto never_broadcast_mode_codes = mode_code_set({0, 2, 16, 18, 19});

constexpr std::uint16_t passed_built_in_test = 0;

bool asks_for(CommandWord command, ModeCode code) {
  return command.is_mode_code() && command.mode_code() == code && command.is_transmit() &&
         !command.is_broadcast();
}

}  // namespace

bool is_legal(CommandWord command, const TerminalSetup& setup) noexcept {
  if (command.is_mode_code()) {
    const auto codes = (command.is_transmit() ? transmit_mode_codes : receive_mode_codes) &
                       ~(command.is_broadcast() ? never_broadcast_mode_codes : 0U);
    return (codes >> static_cast<unsigned>(command.mode_code()) & 1U) != 0;
  }
  const auto transmits = command.is_broadcast() ? 0U : setup.transmits;
  return ((command.is_transmit() ? transmits : setup.receives) >> command.subaddress() & 1U) != 0;
}

void VirtualTerminal::load(unsigned subaddress, std::span<const std::uint16_t> words) noexcept {
  auto& buffer = buffers_[subaddress];
  buffer = {};
  std::ranges::copy(words, buffer.begin());
}

void VirtualTerminal::set_status(std::uint16_t flags, std::uint16_t vector) noexcept {
  flags_ = flags & 0x7FFU;
  vector_ = vector;
}

VirtualTerminal::Reply VirtualTerminal::hear(CommandWord command, Line line,
                                             std::span<const std::uint16_t> data) noexcept {
  const auto& wrong = fault(line);
  if (wrong.is_silent || wrong.is_garbled) {
    return {};
  }
  // These two report on the message before, so they leave its status as it was.
  if (!asks_for(command, ModeCode::transmit_last_command)) {
    last_command_ = command.bits;
    if (!asks_for(command, ModeCode::transmit_status)) {
      latched_ = command.is_broadcast() ? status_bit::broadcast_received : 0;
    }
  }
  const auto expected = command.is_transmit() ? 0 : command.data_words();
  if (data.size() != expected || (expected > 0 && wrong.extra_words != 0)) {
    latched_ |= status_bit::message_error;
    return {};
  }

  const bool is_busy = wrong.is_busy || (flags_ & status_bit::busy) != 0;
  const bool legal = is_legal(command, setup_);
  Reply reply{.is_taken = legal && !is_busy,
              .is_sent = !command.is_broadcast() && !is_shut_down(line)};
  if (!legal) {
    latched_ |= status_bit::message_error;
  } else if (command.is_mode_code()) {
    obey(command.mode_code(), line, data);
  }
  reply.status = status_for(command, is_busy);
  if (reply.is_taken && command.is_transmit()) {
    reply.data = data_for(command);
  }
  // A terminal answers first, and then resets.
  if (legal && command.is_mode_code() && command.mode_code() == ModeCode::reset) {
    inhibits_flag_ = false;
    shut_down_ = {};
  }
  return reply;
}

void VirtualTerminal::obey(ModeCode code, Line line, std::span<const std::uint16_t> data) noexcept {
  using enum ModeCode;
  const auto other = other_than(line);
  switch (code) {
    case transmitter_shutdown:
    case override_transmitter_shutdown:
      is_shut_down(other) = code == transmitter_shutdown;
      break;
    case selected_transmitter_shutdown:
    case override_selected_transmitter_shutdown:
      // The word names the line: 0 is A, 1 is B. The command never acts on the line that it came
      // on.
      if (data.front() == static_cast<std::uint16_t>(other)) {
        is_shut_down(other) = code == selected_transmitter_shutdown;
      }
      break;
    case inhibit_terminal_flag:
    case override_inhibit_terminal_flag:
      inhibits_flag_ = code == inhibit_terminal_flag;
      break;
    default:
      break;
  }
}

std::uint16_t VirtualTerminal::status_for(CommandWord command, bool is_busy) const noexcept {
  unsigned flags = flags_;
  if (!asks_for(command, ModeCode::dynamic_bus_control)) {
    flags &= ~unsigned{status_bit::dynamic_bus_acceptance};
  }
  if (inhibits_flag_) {
    flags &= ~unsigned{status_bit::terminal_flag};
  }
  return static_cast<std::uint16_t>(address_ << 11U | flags | latched_ |
                                    (is_busy ? status_bit::busy : 0U));
}

std::span<const std::uint16_t> VirtualTerminal::data_for(CommandWord command) const noexcept {
  if (!command.is_mode_code()) {
    return std::span(buffers_[command.subaddress()]).first(command.data_words());
  }
  switch (command.mode_code()) {
    case ModeCode::transmit_vector:
      return {&vector_, 1};
    case ModeCode::transmit_last_command:
      return {&last_command_, 1};
    case ModeCode::transmit_built_in_test:
      return {&passed_built_in_test, 1};
    default:
      return {};
  }
}

}  // namespace orrery::mil1553

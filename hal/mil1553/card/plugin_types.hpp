#pragma once

#include <algorithm>

#include <orrery/card.h>

#include "orrery/mil1553/card.hpp"

// Between a card's types and those of the C interface.
namespace orrery::mil1553 {

inline OrreryCardSetup to_c(const CardSetup& setup) {
  OrreryCardSetup plain{.response = setup.timing.response.count(),
                        .timeout = setup.timing.timeout.count(),
                        .gap = setup.timing.gap.count(),
                        .queue_size = static_cast<std::uint32_t>(setup.queue_size),
                        .is_controller = setup.is_controller,
                        .uses_internal_loop = setup.uses_internal_loop};
  for (unsigned address = 0; address < broadcast_address; ++address) {
    if (const auto& terminal = setup.terminals[address]) {
      plain.terminals |= 1U << address;
      plain.receives[address] = terminal->receives;
      plain.transmits[address] = terminal->transmits;
    }
  }
  return plain;
}

inline OrreryCardTransfer to_c(const Transfer& transfer) {
  OrreryCardTransfer plain{
      .offset = transfer.offset.count(),
      .tag = transfer.tag,
      .command = transfer.command.bits,
      .transmit_command = transfer.transmit_command.value_or(CommandWord()).bits,
      .is_rt_to_rt = transfer.transmit_command.has_value(),
      .line = static_cast<std::uint8_t>(transfer.line),
      .retries = transfer.retries};
  std::ranges::copy(transfer.data, std::begin(plain.data));
  return plain;
}

inline OrreryCardFault to_c(const TerminalFault& fault) {
  return {.response = fault.response.count(),
          .extra_words = fault.extra_words,
          .is_silent = fault.is_silent,
          .is_busy = fault.is_busy,
          .has_bad_parity = fault.has_bad_parity,
          .is_garbled = fault.is_garbled};
}

inline OrreryCardMessage to_c(const Message& message) {
  OrreryCardMessage plain{
      .time = message.time.time_since_epoch().count(),
      .end = message.end.time_since_epoch().count(),
      .response_times = {message.response_times[0].count(), message.response_times[1].count()},
      .taken_by = message.taken_by,
      .tag = message.tag,
      .errors = message.errors,
      .size = message.size,
      .line = static_cast<std::uint8_t>(message.line),
      .is_rt_to_rt = message.is_rt_to_rt,
      .attempt = message.attempt,
      .will_be_retried = !message.is_last_attempt};
  std::ranges::copy(message.words, std::begin(plain.words));
  return plain;
}

inline Message from_c(const OrreryCardMessage& plain) {
  return {.time = SimTime(Duration(plain.time)),
          .end = SimTime(Duration(plain.end)),
          .response_times = {Duration(plain.response_times[0]), Duration(plain.response_times[1])},
          .taken_by = plain.taken_by,
          .tag = plain.tag,
          .attempt = plain.attempt,
          .is_last_attempt = plain.will_be_retried == 0,
          .line = static_cast<Line>(plain.line),
          .is_rt_to_rt = plain.is_rt_to_rt != 0,
          .errors = plain.errors,
          .size = plain.size,
          .words = std::to_array(plain.words)};
}

}  // namespace orrery::mil1553

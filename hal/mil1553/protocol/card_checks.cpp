#include "orrery/mil1553/card_checks.hpp"

#include <algorithm>

#include "orrery/mil1553/timing.hpp"

namespace orrery::mil1553 {
namespace {

bool can_pair(CommandWord receive, CommandWord transmit) {
  return !receive.is_transmit() && !receive.is_mode_code() && transmit.is_transmit() &&
         !transmit.is_mode_code() && !transmit.is_broadcast() &&
         receive.address() != transmit.address();
}

}  // namespace

Result<> check_setup(const CardSetup& setup) {
  const auto& timing = setup.timing;
  if (silence_of(std::min(timing.response, timing.gap)) < Duration::zero()) {
    return failure("a response time or gap below 2 us would make words overlap");
  }
  if (timing.timeout < timing.response) {
    return failure("the time-out is shorter than the response time, so no answer would count");
  }
  if (setup.queue_size == 0) {
    return failure("the card's queue has no room");
  }
  return {};
}

Attempt<> check_faults(const CardSetup& setup, unsigned address,
                       const TerminalFaults& faults) noexcept {
  for (const auto& fault : faults) {
    if (fault.response != Duration::zero() && silence_of(fault.response) < Duration::zero()) {
      return refusal("a response time below 2 us would make words overlap");
    }
  }
  return check_terminal(setup, address);
}

Attempt<> check_frame(const CardSetup& setup, std::span<const Transfer> frame) noexcept {
  if (!setup.is_controller) {
    return refusal("the card is not the bus controller");
  }
  for (const auto& transfer : frame) {
    if (transfer.transmit_command && !can_pair(transfer.command, *transfer.transmit_command)) {
      return refusal(
          "a transfer between terminals is a command to receive data, then one to another "
          "terminal to transmit it");
    }
    if (transfer.offset < Duration::zero()) {
      return refusal("a transfer cannot begin before its frame");
    }
  }
  return {};
}

Attempt<> check_recorded(const Message& message) noexcept {
  if (message.size == 0 || message.size > Message::max_words) {
    return refusal("a message has 1 to 40 words");
  }
  return {};
}

}  // namespace orrery::mil1553

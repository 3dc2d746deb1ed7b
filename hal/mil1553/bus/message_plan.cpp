#include "orrery/bus/message_plan.hpp"

#include <fmt/core.h>

namespace orrery::mil1553 {
namespace {

Checked<Transfer> make_mode_command(const MessagePlan& message, TerminalSet terminals) {
  using enum ModeCode;
  const auto mode = *message.mode;
  const bool receives = mode == synchronise_with_data || mode == selected_transmitter_shutdown ||
                        mode == override_selected_transmitter_shutdown;
  const bool needs_answer = mode == dynamic_bus_control || mode == transmit_status ||
                            mode == transmit_vector || mode == transmit_last_command ||
                            mode == transmit_built_in_test;
  const auto subaddress = message.sa.value_or(0);
  if (subaddress != 0 && subaddress != 31) {
    return flaw("sa", "a mode code goes to subaddress 0 or 31");
  }
  if (message.data.size() != (receives ? 1U : 0U)) {
    return flaw("data", receives ? "this mode code takes one data word; give it as data: [WORD]"
                                 : "the controller sends no data with this mode code");
  }
  return check_address("rt", message.rt, terminals, !needs_answer).map([&] {
    return Transfer{
        CommandWord::make(message.rt, !receives, subaddress, static_cast<unsigned>(mode))};
  });
}

Checked<unsigned> count_words(const MessagePlan& message, const MappedMessage* mapped) {
  if (!message.data.empty() && message.direction != Direction::bc_to_rt) {
    return flaw("data", "only a BC_to_RT message has data from the controller");
  }
  if (!message.data.empty() && mapped != nullptr) {
    return flaw("data", "this message has mappings, which give it its data");
  }
  const auto needed = mapped != nullptr ? mapped->size : message.data.size();
  const auto words = message.words ? *message.words : needed;
  if (words == 0) {
    return flaw("sa", "nothing is mapped there in this direction; add a mapping, words or data");
  }
  if (words > max_data_words) {
    return flaw("words", fmt::format("a message has at most 32 data words, not {}", words));
  }
  if (words < needed) {
    return flaw("words", fmt::format("the data of this message take {} words", needed));
  }
  return static_cast<unsigned>(words);
}

Checked<Transfer> make_data_transfer(const MessagePlan& message, TerminalSet terminals,
                                     const MessageLayout& layout) {
  const auto sa = message.sa.value_or(0);
  if (auto checked = check_route(message.rt, sa, message.direction, message.to, terminals);
      !checked) {
    return tl::unexpected(checked.error());
  }
  const bool is_transmit = message.direction != Direction::bc_to_rt;
  const auto* mapped = layout.find(CommandWord::make(message.rt, is_transmit, sa, 0));
  if (mapped != nullptr && mapped->source != nullptr) {
    return flaw("sa", "that subaddress is mapped to receive from another terminal");
  }
  if (message.to) {
    const auto* received = layout.find(CommandWord::make(message.to->rt, false, message.to->sa, 0));
    if (received != nullptr && (mapped == nullptr || received->source != mapped)) {
      return flaw("to.sa", "that subaddress is mapped to receive from another sender");
    }
  }
  return count_words(message, mapped).map([&](unsigned words) {
    const auto command = CommandWord::make(message.rt, is_transmit, sa, words);
    return message.to
               ? Transfer{CommandWord::make(message.to->rt, false, message.to->sa, words), command}
               : Transfer{command};
  });
}

}  // namespace

Checked<Transfer> make_transfer(const MessagePlan& message, const BusPlan& plan,
                                const MessageLayout& layout) {
  auto transfer = message.mode ? make_mode_command(message, plan.terminals)
                               : make_data_transfer(message, plan.terminals, layout);
  if (transfer) {
    transfer->line = message.line.value_or(plan.line);
    transfer->retries = message.retries.value_or(plan.retries);
    transfer->offset = message.offset;
  }
  return transfer;
}

std::vector<MessagePlan> messages_for(const MessageLayout& layout) {
  std::vector<MessagePlan> messages;
  for (const auto& mapped : layout.messages()) {
    if (const auto* source = mapped.source; source != nullptr && source->size > 0) {
      messages.push_back(
          {source->rt, source->sa, Direction::rt_to_rt, Receiver{mapped.rt, mapped.sa}});
    } else if (mapped.is_controllers && mapped.size > 0) {
      messages.push_back(
          {mapped.rt, mapped.sa, mapped.is_transmit ? Direction::rt_to_bc : Direction::bc_to_rt});
    }
  }
  return messages;
}

}  // namespace orrery::mil1553

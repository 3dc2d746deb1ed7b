#include "orrery/bus/bus_health.hpp"

#include <fmt/core.h>

namespace orrery::mil1553 {
namespace {

constexpr WarningKind transfer_failed{
    "transfer_failed", [](std::string_view terminal, const Evidence& evidence) {
      const auto [subaddress, attempts, unused] = evidence.numbers;
      return fmt::format(
          "a transfer with {} at subaddress {} failed after {} attempt{}, the last "
          "on line {}: {}",
          terminal, subaddress, attempts, attempts == 1 ? "" : "s", evidence.words[0],
          evidence.words[1]);
    }};

constexpr std::uint16_t refusing_bits = status_bit::busy | status_bit::message_error;

/// In a transfer between terminals, the sender is to blame unless it answered well.
CommandWord command_to_blame(const Message& message) {
  if (!message.is_rt_to_rt) {
    return message.command();
  }
  const auto status = message.status(0);
  const bool has_sent = status && (*status & refusing_bits) == 0 &&
                        (message.errors & (error_bit::invalid_word | error_bit::word_count)) == 0;
  return has_sent ? message.command() : CommandWord{message.words[1]};
}

}  // namespace

std::string_view failure_of(const Message& message) noexcept {
  if ((message.errors & error_bit::invalid_word) != 0) {
    return "a word was invalid";
  }
  if ((message.errors & error_bit::word_count) != 0) {
    return "the word count was wrong";
  }
  const auto command = message.command();
  const bool repeats_old_status =
      command.is_mode_code() && (command.mode_code() == ModeCode::transmit_status ||
                                 command.mode_code() == ModeCode::transmit_last_command);
  const auto flags = repeats_old_status
                         ? 0
                         : message.status(0).value_or(0) |
                               (message.is_rt_to_rt ? message.status(1).value_or(0) : 0);
  if ((flags & refusing_bits) != 0) {
    return (flags & status_bit::busy) != 0 ? "the terminal was busy"
                                           : "the terminal reported a message error";
  }
  if ((message.errors & error_bit::timeout) != 0) {
    return "there was no response";
  }
  return message.errors != 0 ? "the message was malformed" : "";
}

Result<> BusHealth::declare(const BusPlan& plan) {
  Result<> outcome;
  const auto declare_one = [&](const std::string& name, const Value& initial) {
    auto& parameters = simulation_.parameters;
    const auto id = parameters.declare({.name = name, .type = type_of(initial)}, plan.id);
    if (id) {
      parameters.write(*id, initial, SlotTable::unwritten);
    } else {
      outcome = failure(id.error());
    }
    return id.value_or(ParameterId());
  };
  const Value zero = std::int64_t{0};
  total_ids_ = {declare_one(plan.id + ".messages", zero), declare_one(plan.id + ".retries", zero),
                declare_one(plan.id + ".failures", zero)};
  for (unsigned address = 0; address < names_.size(); ++address) {
    names_[address] = fmt::format("{}.rt{}", plan.id, address);
  }
  terminals_ = plan.terminals;
  for_each_address(terminals_, [&](unsigned address) {
    const auto& name = names_[address];
    state_ids_[address] = {declare_one(name + ".failures", zero),
                           declare_one(name + ".status", zero),
                           declare_one(name + ".healthy", true)};
  });
  return outcome;
}

void BusHealth::count(const Message& message) noexcept {
  has_counted_ = true;
  ++totals_.messages;
  totals_.retries += message.attempt > 0 ? 1 : 0;
  if (!message.is_last_attempt) {
    return;
  }
  if (message.is_rt_to_rt) {
    note_answer(CommandWord{message.words[1]}.address(), message.status(0));
  }
  note_answer(message.command().address(), message.status(message.is_rt_to_rt ? 1 : 0));

  if (const auto cause = failure_of(message); !cause.empty()) {
    const auto command = command_to_blame(message);
    auto& state = states_[command.address()];
    ++totals_.failures;
    ++state.failures;
    state.is_healthy = 0;
    changed_ |= 1U << command.address();
    simulation_.notices.warn(
        transfer_failed, names_[command.address()],
        {.numbers = {static_cast<double>(command.subaddress()), message.attempt + 1.0},
         .words = {line_names[index_of(message.line)], cause}});
  }
}

void BusHealth::note_answer(unsigned address, std::optional<std::uint16_t> status) noexcept {
  if (status) {
    states_[address].status = *status;
    states_[address].is_healthy = 1;
    changed_ |= 1U << address;
  }
}

void BusHealth::publish(SimTime t) noexcept {
  if (!std::exchange(has_counted_, false)) {
    return;
  }
  auto& parameters = simulation_.parameters;
  parameters.write(total_ids_[0], totals_.messages, t);
  parameters.write(total_ids_[1], totals_.retries, t);
  parameters.write(total_ids_[2], totals_.failures, t);
  for_each_address(std::exchange(changed_, 0) & terminals_, [&](unsigned address) {
    const auto& [failures, status, healthy] = state_ids_[address];
    parameters.write(failures, states_[address].failures, t);
    parameters.write(status, states_[address].status, t);
    parameters.write(healthy, states_[address].is_healthy != 0, t);
  });
}

}  // namespace orrery::mil1553

#include "orrery/bus/monitor_filter.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

bool is_trouble(const mil1553::Message& message) {
  constexpr auto refusing = mil1553::status_bit::message_error | mil1553::status_bit::busy;
  return message.errors != 0 || message.attempt > 0 ||
         ((message.status(0).value_or(0) | message.status(1).value_or(0)) & refusing) != 0;
}

}  // namespace

std::span<const std::uint16_t> commands_of(const mil1553::Message& message) noexcept {
  return std::span(message.words).first(message.is_rt_to_rt && message.size > 1 ? 2 : 1);
}

bool MessageFilter::passes(const mil1553::Message& message) const noexcept {
  const auto is_wanted = [this](std::uint16_t word) {
    const mil1553::CommandWord command{word};
    return (!address || address == command.address()) &&
           (!subaddress || subaddress == command.subaddress());
  };
  return std::ranges::any_of(commands_of(message), is_wanted) &&
         (!only_trouble || is_trouble(message));
}

Result<unsigned> parse_command_field(std::string_view name, std::string_view text) {
  const auto number = parse_integer(text).value_or(-1);
  if (number < 0 || number > 31) {
    return failure(fmt::format("{}: expected a number from 0 to 31, not {}", name, quoted(text)));
  }
  return static_cast<unsigned>(number);
}

}  // namespace orrery

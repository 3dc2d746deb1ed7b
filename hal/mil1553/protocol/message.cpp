#include "orrery/mil1553/message.hpp"

#include <algorithm>

namespace orrery::mil1553 {
namespace {

/// Where a message's data lie. The words before and after them are commands and statuses.
struct DataPlace {
  std::size_t first;
  std::size_t last;
};

DataPlace place_of_data(const Message& message) {
  const auto command = message.command();
  const std::size_t size = message.size;
  const bool receives = message.is_rt_to_rt || !command.is_transmit();
  const auto first = std::min<std::size_t>(size, message.is_rt_to_rt ? 3 : (receives ? 1 : 2));
  const bool ends_with_status = receives && !command.is_broadcast() && size > first &&
                                (message.errors & error_bit::timeout) == 0;
  return {first, ends_with_status ? size - 1 : size};
}

}  // namespace

Format format_of(CommandWord command, bool is_rt_to_rt) noexcept {
  using enum Format;
  const bool to_all = command.is_broadcast();
  if (is_rt_to_rt) {
    return to_all ? broadcast_rt_to_rt : rt_to_rt;
  }
  if (!command.is_mode_code()) {
    return to_all ? broadcast : (command.is_transmit() ? rt_to_bc : bc_to_rt);
  }
  if (command.data_words() == 0) {
    return to_all ? broadcast_mode : mode;
  }
  return to_all ? broadcast_mode_receive : (command.is_transmit() ? mode_transmit : mode_receive);
}

std::span<const std::uint16_t> Message::data() const noexcept {
  const auto [first, last] = place_of_data(*this);
  return std::span(words).subspan(first, last - first);
}

std::optional<std::uint16_t> Message::status(std::size_t which) const noexcept {
  const auto [first, last] = place_of_data(*this);
  const std::size_t commands = is_rt_to_rt ? 2 : 1;
  if (which == 0 && first > commands) {
    return words[commands];
  }
  return which == commands - 1 && last < size ? std::optional(words[last]) : std::nullopt;
}

}  // namespace orrery::mil1553

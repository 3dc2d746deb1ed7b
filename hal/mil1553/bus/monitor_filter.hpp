#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "orrery/mil1553/message.hpp"

namespace orrery {

/// One, or two in a transfer between terminals.
std::span<const std::uint16_t> commands_of(const mil1553::Message& message) noexcept;

struct MessageFilter {
  /// Of either command, in a transfer between terminals.
  std::optional<unsigned> address{};
  std::optional<unsigned> subaddress{};
  /// Errors, retries, and a status of message error or busy.
  bool only_trouble = false;

  [[nodiscard]] bool passes(const mil1553::Message& message) const noexcept;
};

/// Reads an address or a subaddress for a filter. `name` is for the error.
Result<unsigned> parse_command_field(std::string_view name, std::string_view text);

}  // namespace orrery

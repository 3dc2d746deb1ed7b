#pragma once

#include <array>
#include <map>
#include <optional>

#include "orrery/chapter10/reader.hpp"

namespace orrery::chapter10 {

/// The counts of a recording's messages.
struct Summary {
  struct Counts {
    std::uint64_t messages = 0;
    std::uint64_t errors = 0;  ///< Messages with any error, time-outs among them.
    std::uint64_t timeouts = 0;
  };

  /// By the address in a message's first command.
  using Terminals = std::map<unsigned, Counts>;

  void add(const Record& record);

  Counts total;
  std::map<std::uint16_t, Terminals> channels;
  std::array<std::uint64_t, 10> formats{};  ///< By mil1553::Format.
  std::array<std::uint64_t, 2> lines{};
  SimTime from = SimTime::max();
  SimTime to = SimTime::min();
  std::optional<Date> date;  ///< The earliest that a message has.
};

}  // namespace orrery::chapter10

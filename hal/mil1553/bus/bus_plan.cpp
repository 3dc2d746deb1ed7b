#include "orrery/bus/bus_plan.hpp"

#include <fmt/format.h>

namespace orrery::mil1553 {
namespace {

std::string describe_terminals(TerminalSet terminals) {
  if (terminals == 0) {
    return "the bus has no terminals";
  }
  const auto count = static_cast<unsigned>(std::popcount(terminals));
  if (count > 1 && count <= 30 && terminals == first_terminals(count)) {
    return fmt::format("the bus has the terminals 1 to {}", count);
  }
  std::vector<unsigned> addresses;
  for_each_address(terminals, [&](unsigned address) { addresses.push_back(address); });
  return fmt::format("the bus has only {}", fmt::join(addresses, ", "));
}

Checked<> check_subaddress(std::string_view key, unsigned subaddress) {
  if (subaddress < 1 || subaddress > 30) {
    return flaw(key,
                fmt::format("data go to subaddresses 1 to 30, not {}; 0 and 31 mean a mode code",
                            subaddress));
  }
  return {};
}

}  // namespace

Checked<> check_address(std::string_view key, unsigned address, TerminalSet terminals,
                        bool may_broadcast) {
  if (address == broadcast_address) {
    return may_broadcast
               ? Checked<>()
               : flaw(key, "31 is the broadcast address, which cannot be asked to answer");
  }
  if (!holds(terminals, address)) {
    return flaw(key, fmt::format("there is no terminal {}: {}; raise rt_count, or list the "
                                 "addresses under terminals",
                                 address, describe_terminals(terminals)));
  }
  return {};
}

Checked<> check_route(unsigned rt, unsigned sa, Direction direction,
                      const std::optional<Receiver>& to, TerminalSet terminals) {
  if (to.has_value() != (direction == Direction::rt_to_rt)) {
    return to ? flaw("to", "only the direction RT_to_RT has this key")
              : flaw("direction", "RT_to_RT needs its receiver, as to: {rt: N, sa: N}");
  }
  auto checked = check_address("rt", rt, terminals, direction == Direction::bc_to_rt).and_then([&] {
    return check_subaddress("sa", sa);
  });
  if (!checked || !to) {
    return checked;
  }
  if (to->rt == rt) {
    return flaw("to.rt", "a terminal cannot transmit to itself");
  }
  return check_address("to.rt", to->rt, terminals, true).and_then([&] {
    return check_subaddress("to.sa", to->sa);
  });
}

}  // namespace orrery::mil1553

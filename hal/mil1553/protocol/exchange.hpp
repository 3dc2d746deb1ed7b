#pragma once

#include <span>

#include "orrery/mil1553/virtual_terminal.hpp"

namespace orrery::mil1553 {

/// The terminals on a virtual bus.
struct VirtualTerminals {
  std::uint32_t present = 0;  ///< One bit for each address.
  std::array<VirtualTerminal, broadcast_address> at{};
};

/// Carries one attempt at a transfer, word by word. `message` is new, but for its time and line.
void carry(const Transfer& transfer, const Timing& timing, VirtualTerminals& terminals,
           Message& message) noexcept;

/// Lets the terminals hear a message in which their answers are given already, and adds those that
/// accept it to `taken_by`.
void overhear(VirtualTerminals& terminals, Message& message) noexcept;

}  // namespace orrery::mil1553

#pragma once

#include <span>

#include "orrery/mil1553/card.hpp"

// What every card refuses, in the same words.
namespace orrery::mil1553 {

Result<> check_setup(const CardSetup& setup);

inline Attempt<> check_terminal(const CardSetup& setup, unsigned address) noexcept {
  if (address >= broadcast_address || !setup.terminals[address]) {
    return refusal("the card does not play that terminal");
  }
  return {};
}

inline Attempt<> check_load(const CardSetup& setup, unsigned address, unsigned subaddress,
                            std::size_t words) noexcept {
  if (subaddress < 1 || subaddress > 30) {
    return refusal("only subaddresses 1 to 30 hold data");
  }
  if (words > max_data_words) {
    return refusal("a subaddress holds at most 32 words");
  }
  return check_terminal(setup, address);
}

Attempt<> check_faults(const CardSetup& setup, unsigned address,
                       const TerminalFaults& faults) noexcept;

Attempt<> check_frame(const CardSetup& setup, std::span<const Transfer> frame) noexcept;

Attempt<> check_recorded(const Message& message) noexcept;

inline constexpr std::string_view card_not_enabled = "the card is not enabled";
inline constexpr std::string_view card_queue_full =
    "the card cannot hold any more messages to send; the bus is overloaded";
inline constexpr std::string_view card_dropped_messages =
    "the card dropped messages that were not collected in time";

}  // namespace orrery::mil1553

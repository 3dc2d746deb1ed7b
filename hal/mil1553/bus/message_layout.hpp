#pragma once

#include <deque>

#include "orrery/bus/bus_plan.hpp"

namespace orrery::mil1553 {

using DataBuffer = std::array<std::uint16_t, max_data_words>;

/// The words that one terminal transmits, or receives, at one subaddress.
struct MappedMessage {
  std::size_t index;  ///< Among those of its bus.
  unsigned rt;
  unsigned sa;
  bool is_transmit;
  std::size_t first_mapping;
  unsigned size = 0;
  /// Whether the controller sends it, or asks for it for itself.
  bool is_controllers = false;
  /// What a terminal receives from another.
  const MappedMessage* source = nullptr;
};

/// Where in which message each mapping of a bus lies.
class MessageLayout {
 public:
  struct Place {
    const MappedMessage* message;
    unsigned word;
    const MappedMessage* received;  ///< The other end of a transfer between terminals, or null.
  };

  /// `index` is the mapping's among those of its bus.
  Checked<Place> add(const ParameterMapping& mapping, std::size_t index, TerminalSet terminals);

  /// Null if nothing is mapped there, as at a mode code.
  [[nodiscard]] const MappedMessage* find(CommandWord command) const noexcept {
    return by_command_[command.bits >> 5U];
  }

  /// In the order of their first mappings.
  [[nodiscard]] const std::deque<MappedMessage>& messages() const noexcept { return messages_; }

 private:
  struct Claim {
    DataBuffer bits;
    std::string parameter;
  };

  MappedMessage& message_at(unsigned rt, bool is_transmit, unsigned sa, std::size_t mapping);
  Checked<unsigned> claim_words(MappedMessage& message, const ParameterMapping& mapping);

  std::deque<MappedMessage> messages_;
  std::vector<std::vector<Claim>> claims_;  ///< For each message.
  /// By a command word without its count.
  std::vector<MappedMessage*> by_command_ = std::vector<MappedMessage*>(1U << 11U);
};

}  // namespace orrery::mil1553

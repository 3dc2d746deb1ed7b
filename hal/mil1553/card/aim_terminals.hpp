#pragma once

#include <span>

#include "orrery/card/aim_channel.hpp"
#include "orrery/mil1553/exchange.hpp"

namespace orrery::mil1553::aim {

/// Refuses what the card cannot do to a terminal.
Attempt<> can_inject(const TerminalFaults& faults) noexcept;

/// The remote terminals that the card plays. Addresses have been checked.
class Terminals {
 public:
  Terminals(Channel& channel, const CardSetup& setup);

  Attempt<> load(unsigned address, unsigned subaddress, std::span<const U16> words) noexcept;
  Attempt<> set_status(unsigned address, U16 flags, U16 vector) noexcept;
  Attempt<> set_faults(unsigned address, const TerminalFaults& faults) noexcept;

  /// Sets `taken_by`, which the card's monitor does not report.
  void find_takers(Message& message) noexcept;

 private:
  /// Where a terminal's vector word is kept, among its subaddresses.
  static constexpr unsigned vector_place = 0;

  /// The buffers that a subaddress sends from in turn. The card never reads one that is being
  /// written.
  struct Source {
    U16 header = 0;  ///< Zero until the first load.
    U16 current = 0;
  };

  struct Terminal {
    TerminalSetup setup;
    TerminalFaults faults{};
    U16 flags = 0;
    U16 vector = 0;
    bool has_injected = false;
    std::array<Source, 31> sources{};
  };

  void define_header(unsigned header, unsigned first_buffer, unsigned log2_buffers) noexcept;
  void apply_faults(unsigned address, const TerminalFaults& before) noexcept;
  void program(unsigned address) noexcept;
  void program(CommandWord command) noexcept;
  [[nodiscard]] U16 header_for(CommandWord command) const noexcept;
  [[nodiscard]] U16 status_of(unsigned address) const noexcept;
  [[nodiscard]] float response_of(unsigned address) const noexcept;

  Channel& channel_;
  Timing timing_;
  /// The card takes broadcasts through a terminal at their address.
  std::array<Terminal, broadcast_address + 1> terminals_{};
  unsigned sources_ = 0;
  VirtualTerminals twins_;  ///< They hear what the card's terminals hear.
};

}  // namespace orrery::mil1553::aim

#pragma once

#include <span>

#include "orrery/mil1553/card.hpp"

namespace orrery::mil1553 {

/// Whether a terminal carries a command out. Reserved mode codes are illegal, as are those with
/// the wrong direction and those that may not be broadcast.
bool is_legal(CommandWord command, const TerminalSetup& setup) noexcept;

/// The protocol of a remote terminal on two lines. It is trivially copyable, and is all state.
class VirtualTerminal {
 public:
  struct Reply {
    bool is_taken = false;
    bool is_sent = false;
    std::uint16_t status = 0;
    std::span<const std::uint16_t> data{};  ///< Valid until the next call.
  };

  VirtualTerminal() = default;
  VirtualTerminal(unsigned address, TerminalSetup setup) : address_(address), setup_(setup) {}

  void load(unsigned subaddress, std::span<const std::uint16_t> words) noexcept;
  void set_status(std::uint16_t flags, std::uint16_t vector) noexcept;

  TerminalFault& fault(Line line) noexcept { return faults_[static_cast<std::size_t>(line)]; }

  /// Takes a command and the data that followed it, which is empty if it was not valid.
  Reply hear(CommandWord command, Line line, std::span<const std::uint16_t> data) noexcept;

 private:
  void obey(ModeCode code, Line line, std::span<const std::uint16_t> data) noexcept;
  [[nodiscard]] std::uint16_t status_for(CommandWord command, bool is_busy) const noexcept;
  [[nodiscard]] std::span<const std::uint16_t> data_for(CommandWord command) const noexcept;

  bool& is_shut_down(Line line) noexcept { return shut_down_[static_cast<std::size_t>(line)]; }

  unsigned address_ = 0;
  TerminalSetup setup_;
  std::uint16_t flags_ = 0;    ///< The subsystem's.
  std::uint16_t latched_ = 0;  ///< Message error and broadcast received.
  std::uint16_t vector_ = 0;
  std::uint16_t last_command_ = 0;
  bool inhibits_flag_ = false;
  std::array<bool, 2> shut_down_{};
  std::array<TerminalFault, 2> faults_{};
  std::array<std::array<std::uint16_t, max_data_words>, 31> buffers_{};
};

}  // namespace orrery::mil1553

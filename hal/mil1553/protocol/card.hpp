#pragma once

#include <optional>
#include <span>

#include "orrery/core/state_archive.hpp"
#include "orrery/mil1553/message.hpp"

namespace orrery::mil1553 {

/// Each is measured from mid-parity to mid-sync, so the bus is silent for 2 us less.
struct Timing {
  Duration response = std::chrono::microseconds(8);
  Duration timeout = std::chrono::microseconds(14);
  Duration gap = std::chrono::microseconds(4);  ///< Between messages.
};

struct TerminalSetup {
  /// One bit for each subaddress. A command to any other is illegal.
  std::uint32_t receives = ~0U;
  std::uint32_t transmits = ~0U;
};

/// Whom the card plays. Everyone else on the bus is real, or absent.
struct CardSetup {
  bool is_controller = true;
  std::array<std::optional<TerminalSetup>, broadcast_address> terminals{};
  Timing timing{};
  /// How many transfers may wait to be sent. Twice as many messages may wait to be collected.
  std::size_t queue_size = 8192;
  /// For a self-test: the card talks to itself, and is cut off from the wire.
  bool uses_internal_loop = false;
};

/// A message that the controller is to send.
struct Transfer {
  CommandWord command;
  /// For a transfer between terminals; `command` is then the one to receive.
  std::optional<CommandWord> transmit_command{};
  std::array<std::uint16_t, max_data_words> data{};
  Line line = Line::a;
  std::uint8_t retries = 1;  ///< Each is on the other line than the attempt before.
  Duration offset{};         ///< It begins no earlier than this after the start of its frame.
  std::uint32_t tag = 0;     ///< Comes back in its messages.
};

/// What is wrong with one terminal on one line.
struct TerminalFault {
  bool is_silent = false;  ///< It neither answers nor takes data.
  bool is_busy = false;
  bool has_bad_parity = false;  ///< In what it sends.
  bool is_garbled = false;      ///< The line corrupts every word to it and from it.
  std::int8_t extra_words = 0;  ///< In its data, whether it sends or receives them.
  Duration response{};          ///< Zero for the usual response time.

  bool operator==(const TerminalFault&) const = default;
};

/// On line A, then on line B.
using TerminalFaults = std::array<TerminalFault, 2>;

/// A MIL-STD-1553 interface card, real or virtual. No thread can answer a command within 12 us, so
/// the host loads buffers beforehand and collects time-tagged messages afterwards.
///
/// Only open(), enable() and close() may allocate or block.
class Card {
 public:
  virtual ~Card() = default;

  /// Claims the card. It monitors the bus from here on, and transmits nothing.
  virtual Result<> open(const CardSetup& setup) = 0;

  /// The terminals answer, and the controller may send.
  virtual Result<> enable() = 0;

  /// Silences the card, and drops what it has still to send. For any thread, or a signal handler.
  virtual void disable() noexcept = 0;

  virtual void close() noexcept = 0;

  /// Says what the simulation time is. It never goes back, and the calls below act at it.
  virtual void advance(SimTime now) noexcept = 0;

  /// What a terminal answers a transmit command with, from now on. A message never mixes two loads.
  virtual Attempt<> load(unsigned address, unsigned subaddress,
                         std::span<const std::uint16_t> words) noexcept = 0;

  /// The flags that a terminal's subsystem sets in its status, and its vector word.
  virtual Attempt<> set_status(unsigned address, std::uint16_t flags,
                               std::uint16_t vector) noexcept = 0;

  /// Both lines at once, as some cards can make a fault only on both.
  virtual Attempt<> set_faults(unsigned address, const TerminalFaults& faults) noexcept = 0;

  /// Refuses faults that the card is known to be unable to make. The card need not be open.
  [[nodiscard]] virtual Attempt<> can_make(const TerminalFaults& /*faults*/) const noexcept {
    return {};
  }

  /// Has the controller send a frame: now, or after those that it is still sending.
  virtual Attempt<> send(std::span<const Transfer> frame) noexcept = 0;

  /// Puts recorded words on the bus as they are, at `message.time` or as soon after as it is free.
  virtual Attempt<> play(const Message& message) noexcept = 0;

  /// The oldest message that has ended and has not been collected. An error means that the card is
  /// lost, or has had to drop messages.
  virtual Attempt<std::optional<Message>> collect() noexcept = 0;

  /// Saves or restores an open card. A real one has no state that could be put back.
  virtual void transfer(StateArchive& /*archive*/) {}
};

}  // namespace orrery::mil1553

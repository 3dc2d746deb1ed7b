#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "orrery/peer/peer.hpp"

namespace orrery::peer {

/// A peer with `timing: realtime`. Nothing waits for it and nothing that it does fails the run, so
/// whatever goes wrong is counted, and the age of its values is published.
class FreeRunningPeer : public Peer {
 public:
  /// The parameters that tell models and procedures how the link is doing: the age of its
  /// values, and whether it is connected.
  using Gauges = std::array<ParameterId, 2>;

  FreeRunningPeer(PeerSettings chosen, Gauges gauges, Simulation& host)
      : Peer(std::move(chosen), host), gauges_(gauges) {}

  /// Takes in what has come, and keeps the latest.
  virtual void receive() noexcept = 0;

  /// Sends the values of the tick at `t`.
  virtual void send(SimTime t) noexcept = 0;

  /// Publishes the gauges for the coming tick, and warns if that will run on stale values.
  void assess() noexcept;

  void say_goodbye(const Goodbye& goodbye) noexcept override;

 protected:
  /// A flood must not hold up the tick.
  static constexpr int max_messages_per_look = 1024;

  /// Whether the message with this number is newer than all before it. Gaps, repeats and swaps are
  /// counted. Numbers wrap around after `bits`.
  bool is_newest(std::uint64_t number, std::size_t bits) noexcept;

  /// The next number starts a new sequence.
  void forget_sequence() noexcept { newest_.reset(); }

  /// `what` is a literal: "a datagram of the wrong size".
  void count_malformed(std::string_view what) noexcept;

 private:
  Gauges gauges_;
  std::optional<std::uint64_t> newest_;
  std::optional<MonotonicTime> first_tick_at_;
};

}  // namespace orrery::peer

#pragma once

#include "orrery/peer/free_running_peer.hpp"

namespace orrery::peer {

/// A free-running peer that speaks Orrery's protocol, with its ticks over TCP or UDP.
class RealtimePeer final : public FreeRunningPeer {
 public:
  using FreeRunningPeer::FreeRunningPeer;

  void report() noexcept override;

  void receive() noexcept override;
  void send(SimTime t) noexcept override;

 private:
  void receive_datagrams(Connection& connection) noexcept;
  void receive_stream(Connection& connection) noexcept;

  /// False unless the frame is a well-formed tick.
  bool take_tick(const Frame& frame, Connection& connection) noexcept;

  /// `fault` is empty if the peer has ended in good order.
  void hang_up(std::string_view fault) noexcept;

  bool has_reported_mismatch_ = false;
};

}  // namespace orrery::peer

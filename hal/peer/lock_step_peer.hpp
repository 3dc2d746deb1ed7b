#pragma once

#include <optional>
#include <string>

#include <poll.h>

#include "orrery/peer/peer.hpp"

namespace orrery::peer {

/// A neighbour in lock-step: what it has said, and how far the present exchange with it has come.
/// Nothing here waits; the Chain does.
class LockStepPeer final : public Peer {
 public:
  LockStepPeer(PeerSettings chosen, Simulation& host);

  /// Reads what has come, up to the next tick frame.
  void listen() noexcept;

  /// Sends this end's frame for `t`, unless that is done or there is no connection yet.
  void offer(SimTime t, Duration chain_step, Intent intent) noexcept;

  /// Sends what was left over. True if all has gone.
  bool flush() noexcept;

  /// Ends an exchange in which both frames have crossed.
  void conclude() noexcept;

  void send_resume(SimTime t) noexcept;

  /// Whether there is an exchange at `t` whose frame has yet to come.
  [[nodiscard]] bool is_awaited(SimTime t) const noexcept { return is_due(t) && !has_tick(t); }
  [[nodiscard]] bool is_due(SimTime t) const noexcept;
  [[nodiscard]] bool has_resumed(SimTime t) const noexcept { return resumed_at_ == t; }

  /// Whether its frame for `t` is awaited, and will never come.
  [[nodiscard]] bool is_lost(SimTime t) const noexcept;

  /// Whether it has ended or broken in a way that concerns a simulator that stands by at `t`.
  [[nodiscard]] bool has_left(SimTime t) const noexcept;

  /// What it and those beyond it mean to do in this exchange.
  [[nodiscard]] Intent intent() const noexcept { return tick_ ? tick_->intent : Intent::proceed; }
  [[nodiscard]] Duration chain_step() const noexcept { return chain_step_; }

  [[nodiscard]] Wait wait() const noexcept;
  [[nodiscard]] pollfd interest(SimTime t) const noexcept;

  /// What follows from its being lost or having left: a stop, or the run's failure.
  [[nodiscard]] Result<Decision> parting(SimTime t) const;
  [[nodiscard]] Decision stop_decision() const noexcept;
  [[nodiscard]] std::string explain_silence(SimTime t) const;

 private:
  bool take(const Frame& frame, Connection& connection) noexcept;
  [[nodiscard]] bool has_tick(SimTime t) const noexcept;
  [[nodiscard]] bool is_broken() const noexcept;
  [[nodiscard]] std::int64_t their_tick_at(SimTime t) const noexcept;
  [[nodiscard]] std::string name_tick(SimTime t) const;

  std::string label_;
  Duration chain_step_;
  std::optional<TickStamp>
      tick_;  ///< Has come, and is not concluded. The connection has its values.
  std::optional<SimTime> resumed_at_;
  std::optional<Goodbye> goodbye_;
  bool has_offered_ = false;
  bool has_exchanged_ = false;
};

}  // namespace orrery::peer

#pragma once

#include "orrery/peer/connector.hpp"
#include "orrery/peer/peer_settings.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery::peer {

/// This end of the link to a peer that speaks Orrery's protocol, whatever its timing.
class Endpoint {
 public:
  Endpoint(const PeerSettings& settings, Simulation& simulation);

  Result<> open(Connector& connector);

  [[nodiscard]] const Address& address() const noexcept;
  [[nodiscard]] const ConnectionSlot& slot() const noexcept { return slot_; }

  /// Null while there is none.
  [[nodiscard]] Connection* connection() const noexcept { return slot_.connection(); }

  /// Gives up the connection. The connector will make another.
  void hang_up() noexcept { slot_.give_back(); }

  /// Puts the published values in the outbox, which has to be there.
  void write_tick(const TickStamp& stamp) noexcept;

  void report_refusals() noexcept;
  void say_goodbye(const Goodbye& goodbye) noexcept;
  void linger(MonotonicTime deadline) noexcept;

 private:
  const PeerSettings& settings_;
  Simulation& simulation_;
  const Proposal proposal_;
  ConnectionSlot slot_;
  std::uint64_t refusals_reported_ = 0;
};

}  // namespace orrery::peer

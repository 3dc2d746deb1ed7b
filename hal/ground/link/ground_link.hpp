#pragma once

#include "orrery/ground/radio.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/system/address.hpp"

namespace orrery {

/// A mission control system over UDP, one packet a datagram. It never waits: its sockets do not
/// block, and a tick takes only so many telecommands.
class GroundLink final : public Link {
 public:
  /// Those of Yamcs' quickstart by default.
  struct Addresses {
    Address telecommands{"127.0.0.1", 10025};  ///< Where it listens.
    Address telemetry{"127.0.0.1", 10015};     ///< Where it sends.
  };

  GroundLink(SimulationMaster& master, std::shared_ptr<Radio> radio, Addresses addresses)
      : master_(master), radio_(std::move(radio)), addresses_(std::move(addresses)) {}

  Result<> open() override;
  [[nodiscard]] Result<> check_open() const override;
  [[nodiscard]] bool is_in_lock_step() const noexcept override { return false; }
  Result<Decision> exchange(SimTime t, Intent own) override;
  void after_tick(SimTime t) noexcept override;
  Result<Decision> poll_standby() override;
  void close(SimTime now, Outcome& outcome) noexcept override;
  [[nodiscard]] std::vector<LinkStatus> status() const override;

 private:
  Result<> open_uplink();
  Result<> open_downlink();
  void receive() noexcept;
  void send(pus::Bytes packet) noexcept;

  SimulationMaster& master_;
  std::shared_ptr<Radio> radio_;
  Addresses addresses_;
  Descriptor uplink_;
  Descriptor downlink_;
  SocketAddress destination_;
  Published<bool> is_open_;
  Published<Duration::rep> last_heard_;  ///< On the monotonic clock; zero for never.
};

}  // namespace orrery

#pragma once

#include "orrery/ground/control_sockets.hpp"
#include "orrery/packets/command_route.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {

/// A mission control system on the bench. It never waits, and a tick takes only so many of its
/// telecommands.
class MissionControl final : public Link {
 public:
  enum class Protocol : std::uint8_t { udp, tcp };
  static constexpr std::array<std::string_view, 2> protocol_names{"udp", "tcp"};

  struct Settings {
    Protocol protocol = Protocol::udp;
    ControlAddresses addresses;
  };

  MissionControl(SimulationMaster& master, const CommandRoute& route, Settings settings)
      : master_(master), route_(route), settings_(std::move(settings)) {}

  /// It goes nowhere unless the link is open, as in a replay.
  void send(std::string_view telemetry) noexcept;

  /// For a source that keeps its telemetry: calls send() for all that it has.
  std::function<void()> collect = [] {};

  Result<> open() override;
  [[nodiscard]] Result<> check_open() const override;
  [[nodiscard]] bool is_in_lock_step() const noexcept override { return false; }
  Result<Decision> exchange(SimTime t, Intent own) override;
  void after_tick(SimTime /*t*/) noexcept override { collect(); }
  Result<Decision> poll_standby() override;
  void close(SimTime now, Outcome& outcome) noexcept override;
  [[nodiscard]] std::vector<LinkStatus> status() const override;

 private:
  void receive() noexcept;

  SimulationMaster& master_;
  const CommandRoute& route_;
  Settings settings_;
  std::unique_ptr<ControlSockets> sockets_;
  Published<bool> is_connected_;
  Published<Duration::rep> last_heard_;  ///< On the monotonic clock; zero for never.
};

}  // namespace orrery

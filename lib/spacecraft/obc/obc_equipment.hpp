#pragma once

#include <optional>

#include "orrery/obc/bus_controller.hpp"
#include "orrery/obc/packet_services.hpp"
#include "orrery/sim/earlier_state.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

/// The on-board computer: modes, watchdog and fault detection, around the attitude control, the
/// bus controller and the packet services. A run has at most one.
class ObcEquipment : public Equipment, public ReadsEarlierState {
 public:
  explicit ObcEquipment(std::string id, obc::Settings settings = {});

  /// Null if none has been added.
  static ObcEquipment* find(const Simulation& simulation) noexcept;

  /// Resolves the names in its settings, once all equipment and buses are there. Powering on does
  /// it too.
  Result<> bind();

  /// Once it has been added.
  [[nodiscard]] obc::PacketServices& services() noexcept { return *services_; }

  void declare_routes(Routes& routes) const override;
  void on_tick(const Tick& tick) override;
  void transfer(StateArchive& archive) override;
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override { return 2; }
  void restore_earlier(std::uint32_t version, StateArchive& archive) override;

 private:
  /// An int port whose every command counts, even one that repeats the last.
  struct Trigger {
    InPort<std::int64_t> port{};
    InputId input{};
    std::int64_t last = 0;
  };

  Result<> configure(Simulation& simulation, Ports& ports) override;
  Result<> power_on(SimTime start_time) override;
  void declare(Ports& ports);
  void transfer_control(StateArchive& archive);
  [[nodiscard]] std::string port_name(std::string_view name) const;

  static void restart_service(void* obc) noexcept;
  void restart() noexcept;

  bool has_fired(Trigger& trigger) noexcept;
  void serve_packets(SimTime now) noexcept;
  void watch_wheels(const Tick& tick) noexcept;
  void watch_dog(SimTime now) noexcept;
  void obey(std::int64_t commanded) noexcept;
  void control(const Tick& tick) noexcept;

  [[nodiscard]] obc::Mode mode() const noexcept { return static_cast<obc::Mode>(read(mode_)); }
  [[nodiscard]] bool has_silent_wheel() const noexcept { return read(silent_wheels_) != 0; }
  void enter(obc::Mode next) noexcept;
  /// Reports it to the ground, and in the log.
  void raise(obc::Event event, unsigned detail = 0, std::string_view words = {}) noexcept;

  obc::Settings settings_;
  Simulation* simulation_ = nullptr;
  std::optional<Result<>> bound_;
  std::optional<obc::PacketServices> services_;
  obc::BusController bus_;
  obc::AttitudeControl control_;
  SimTime last_kick_;

  Trigger mode_command_{.last = -1};
  Trigger kick_;
  std::array<InPort<double>, 3> field_{};
  std::array<InPort<double>, 3> rate_{};
  std::array<InPort<double>, 4> attitude_{};
  InPort<std::int64_t> is_attitude_valid_{};
  std::array<InPort<double>, 4> target_{};

  OutPort<std::int64_t> mode_{};
  std::array<OutPort<double>, 3> dipole_{};
  OutPort<double> body_rate_{};
  OutPort<double> pointing_error_{};
  OutPort<std::int64_t> silent_wheels_{};
  OutPort<std::int64_t> restarts_{};
  OutPort<std::int64_t> executed_{};
  OutPort<std::int64_t> rejected_{};
};

}  // namespace orrery

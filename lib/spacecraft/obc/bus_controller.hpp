#pragma once

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/obc/attitude_control.hpp"

namespace orrery::obc {

/// The OBC's end of a 1553 bus: it sends each mapped message once a step, and minds the wheels.
class BusController {
 public:
  struct Wheel {
    std::string id;
    unsigned terminal;
    InputId torque;      ///< At the controller.
    ParameterId speed;   ///< The controller's copy.
    ParameterId source;  ///< What the terminal transmits.
  };

  /// Once the bus has been added.
  Result<> bind(Simulation& simulation, const Settings& settings);

  [[nodiscard]] const std::vector<Wheel>& wheels() const noexcept { return wheels_; }

  /// When a speed last came that the wheel had newly measured.
  [[nodiscard]] SimTime last_heard(const Wheel& wheel) const noexcept;

  [[nodiscard]] PerWheel speeds() const noexcept;

  /// The wheels get these with each exchange from now on. A pending command goes first.
  void set_torques(const PerWheel& torques, SimTime now) noexcept;

  void exchange() noexcept;

 private:
  [[nodiscard]] Result<Wheel> find_wheel(const std::string& id) const;
  void plan_transfers();

  Simulation* simulation_ = nullptr;
  Mil1553Bus* bus_ = nullptr;
  std::vector<Wheel> wheels_;
  std::vector<mil1553::Transfer> transfers_;
};

}  // namespace orrery::obc

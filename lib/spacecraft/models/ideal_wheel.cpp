#include "orrery/models/ideal_wheel.hpp"

#include "orrery/sim/native_equipment.hpp"

namespace orrery {

std::unique_ptr<Equipment> make_ideal_wheel(const std::string& id) {
  constexpr double rpm_per_newton_metre_second = 100;

  Ports ports;
  const auto torque = ports.in("aocs." + id + ".torque_cmd", "Nm");
  const auto speed = ports.out("aocs." + id + ".speed", "rpm");

  return make_native_equipment(id, std::move(ports), [=](Equipment& wheel, const Tick& tick) {
    const auto gain = wheel.read(torque) * rpm_per_newton_metre_second * tick.dt_seconds;
    wheel.write(speed, wheel.read(speed) + gain);
  });
}

}  // namespace orrery

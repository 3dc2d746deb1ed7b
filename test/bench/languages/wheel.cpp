// What models/wheel.c does.

#include <orrery/smi.hpp>

namespace smi = orrery::smi;

struct Wheel {
  explicit Wheel(const std::string& /*instance*/) {
    smi::declare_reentrant();
    smi::in("torque_cmd", torque);
    smi::out("speed", speed);
    smi::on_step([this](smi::Time /*time*/, smi::Time dt) {
      speed += torque * 100 * std::chrono::duration<double>(dt).count();
    });
  }

  double torque = 0;
  double speed = 0;
};

ORRERY_SMI_MODEL(Wheel)

// A thruster in C++. It fires a train of pulses, and draws on a tank for each.

#include <orrery/smi.hpp>

namespace smi = orrery::smi;
using namespace std::chrono_literals;

class Thruster {
 public:
  explicit Thruster(const std::string& /*instance*/) {
    const auto valve = smi::start<std::string>("valve");
    if (!valve) {
      smi::fail("give it the start parameter valve, the service of a tank");
    }
    const auto pulses = static_cast<std::int32_t>(smi::start<std::int64_t>("pulses").value_or(1));
    const auto gap = smi::start<smi::Time>("gap").value_or(2s);

    smi::out("impulse", impulse_, "N s");
    smi::declare_state_published();
    const auto fire = smi::service("fire", [this, draw = smi::find_service(*valve)] {
      draw();
      impulse_ += 500;
    });
    if (pulses > 0) {
      fire.every(gap, 10s, pulses - 1);
    }
  }

 private:
  double impulse_ = 0;
};

ORRERY_SMI_MODEL(Thruster)

// What flywheel.c does.

#include <cstdio>

#include <orrery/smi.hpp>

namespace smi = orrery::smi;
using namespace std::chrono_literals;

class Flywheel {
 public:
  explicit Flywheel(std::string instance) : name_(std::move(instance)) {
    smi::declare_reentrant();
    smi::in("torque", torque_);
    smi::out("speed", speed_);
    smi::out("time", time_);
    smi::out("dt", dt_);
    smi::out("place", place_);
    smi::on_step([this](smi::Time time, smi::Time dt) {
      time_ = std::chrono::duration<double>(time).count();
      dt_ = std::chrono::duration<double>(dt).count();
      speed_ += torque_ * dt_;
      if (speed_ > 1000) {
        throw std::runtime_error("burst");
      }
    });
    smi::service("brake", [this] { speed_ /= 2; }).after(4500ms);
  }

  ~Flywheel() { std::fprintf(stderr, "%s stopped\n", name_.c_str()); }

 private:
  static inline std::int32_t loads = 0;

  std::string name_;
  double torque_ = 0;
  double speed_ = 0;
  double time_ = 0;
  double dt_ = 0;
  std::int32_t place_ = ++loads;
};

ORRERY_SMI_MODEL(Flywheel)

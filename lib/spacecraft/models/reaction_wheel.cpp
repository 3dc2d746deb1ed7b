#include "orrery/models/reaction_wheel.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <Eigen/Core>

#include "orrery/models/unit.hpp"

namespace orrery {
namespace {

constexpr double one_rpm = std::numbers::pi / 30;  // rad/s

class ReactionWheel final : public Unit {
 public:
  ReactionWheel(const std::string& id, const ReactionWheelSettings& settings)
      : Unit("aocs", id, SettingsCheck::of(settings)), settings_(settings) {}

  void on_tick(const Tick& tick) override {
    const bool powered = is_on(power_);
    const double command = get(torque_);
    // The body feels the momentum a tick after it is written. The speed waits as long, so that the
    // values of one tick describe one moment.
    write(speed_, next_speed_);
    const double rate = spin(next_speed_ * one_rpm, powered ? command : 0, tick.dt_seconds);
    next_speed_ = std::clamp(rate / one_rpm, -settings_.max_speed, settings_.max_speed);
    publish_momentum();
    put(status_, powered);
  }

  void transfer(StateArchive& archive) override { archive(next_speed_); }

 private:
  Result<> power_on(SimTime /*start_time*/) override {
    publish_momentum();
    return {};
  }

  void publish_momentum() noexcept {
    put(momentum_, to_vector(settings_.inertia * next_speed_ * one_rpm * axis_));
  }

  /// The rate after `seconds`. Coulomb friction changes sides when the rotor stops.
  [[nodiscard]] double spin(double rate, double torque, double seconds) const noexcept {
    const double coulomb = settings_.coulomb_friction;
    if (rate != 0) {
      const double net = torque - std::copysign(coulomb, rate);
      const double next = glide(rate, net, seconds);
      if (next * rate > 0 || net * rate >= 0) {
        return next;
      }
      seconds = std::max(0.0, seconds - time_to_stop(rate, net));
    }
    return std::abs(torque) > coulomb ? glide(0, torque - std::copysign(coulomb, torque), seconds)
                                      : 0;
  }

  /// Solves `J dΩ/dt = torque - b Ω`.
  [[nodiscard]] double glide(double rate, double torque, double seconds) const noexcept {
    const double viscous = settings_.viscous_friction;
    const double decay = viscous * seconds / settings_.inertia;
    const double share = decay > 0 ? -std::expm1(-decay) / decay : 1;
    return rate + (torque - viscous * rate) * share * seconds / settings_.inertia;
  }

  /// `torque` opposes `rate`.
  [[nodiscard]] double time_to_stop(double rate, double torque) const noexcept {
    const double help = -settings_.viscous_friction * rate / torque;
    return -settings_.inertia * rate / torque * (help > 0 ? std::log1p(help) / help : 1);
  }

  ReactionWheelSettings settings_;
  Eigen::Vector3d axis_ = Eigen::Vector3d(settings_.axis.data()).normalized();
  double next_speed_ = settings_.speed;  ///< rpm
  Input torque_ = input(own("torque_cmd"), "Nm", plus_or_minus(settings_.max_torque));
  Choice power_ = power_switch();
  Output speed_ = output(own("speed"), "rpm", settings_.speed);
  VectorOutput momentum_ = vector_output(own("momentum"), "Nms");
  Status status_ = status(own("status"), 1);
};

}  // namespace

void ReactionWheelSettings::describe(SettingsVisitor& visit) {
  visit.direction("axis", axis);
  visit.number("inertia", inertia, {1e-9, 100});
  visit.number("max_torque", max_torque, {0, 1e4});
  visit.number("max_speed", max_speed, {0, 1e6});
  visit.number("coulomb_friction", coulomb_friction, {0, 100});
  visit.number("viscous_friction", viscous_friction, {0, 100});
  visit.number("speed", speed, plus_or_minus(max_speed));
}

std::unique_ptr<Equipment> make_reaction_wheel(const std::string& id,
                                               const ReactionWheelSettings& settings) {
  return std::make_unique<ReactionWheel>(id, settings);
}

}  // namespace orrery

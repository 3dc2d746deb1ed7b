#include "orrery/models/dynamics.hpp"

#include <algorithm>
#include <vector>

#include "orrery/models/environment.hpp"
#include "orrery/models/unit.hpp"

namespace orrery {
namespace {

constexpr WarningKind coarse_step{
    "coarse_step", [](std::string_view body, const Evidence&) {
      return std::string(body) +
             " turns too far in one step for its attitude to be accurate; shorten its period, or "
             "check its inertia and its inputs";
    }};

class Dynamics final : public Unit {
 public:
  Dynamics(const std::string& id, const DynamicsSettings& settings)
      : Unit("aocs", id, SettingsCheck::of(settings)),
        body_(settings.body),
        orbit_(settings.orbit),
        wheels_(numbered_inputs(settings.wheels, "wheel", "momentum", "Nms")),
        torques_(numbered_inputs(settings.torques, "external", "torque", "Nm")),
        wheel_momenta_(wheels_.size()) {}

  void on_tick(const Tick& tick) override {
    Vector3 momentum{};
    for (std::size_t wheel = 0; wheel < wheels_.size(); ++wheel) {
      wheel_momenta_[wheel] = get(wheels_[wheel], wheel_momenta_[wheel]);
      add(momentum, wheel_momenta_[wheel]);
    }
    Vector3 torque{};
    for (const auto& source : torques_) {
      add(torque, get(source));
    }
    if (!body_.advance(momentum, torque, tick.dt_seconds)) {
      notices().warn(coarse_step, model_id());
    }
    publish(after(tick.t, tick.dt));
  }

  void transfer(StateArchive& archive) override {
    body_.transfer(archive);
    archive.block(std::as_writable_bytes(std::span(wheel_momenta_)));
  }

 private:
  static void add(Vector3& sum, const Vector3& part) noexcept {
    sum = {sum[0] + part[0], sum[1] + part[1], sum[2] + part[2]};
  }

  std::vector<VectorInput> numbered_inputs(int count, const std::string& source,
                                           const std::string& quantity, const std::string& unit) {
    std::vector<VectorInput> inputs;
    for (int number = 1; number <= std::min(count, DynamicsSettings::most_sources); ++number) {
      const auto stem = own(source).append(std::to_string(number)).append(".").append(quantity);
      inputs.push_back(vector_input(stem, unit, 1e6));
    }
    return inputs;
  }

  Result<> power_on(SimTime start_time) override {
    publish(start_time);
    return {};
  }

  void publish(SimTime time) noexcept {
    const auto [position, velocity] = orbit_.at(to_seconds(time.time_since_epoch()));
    const double days = to_seconds(calendar().epoch_time(time)) / 86'400;
    const auto sun = sun_direction(days);
    put(quaternion_, body_.attitude());
    put(rate_, body_.rate());
    put(momentum_, body_.total_momentum());
    put(position_, position);
    put(velocity_, velocity);
    put(sun_, body_.to_body_frame(sun));
    write(illumination_, is_in_shadow(position, sun) ? 0 : 1);
    put(field_, body_.to_body_frame(magnetic_field(position, days)));
  }

  RigidBody body_;
  Orbit orbit_;
  std::vector<VectorInput> wheels_;
  std::vector<VectorInput> torques_;
  std::vector<Vector3> wheel_momenta_;  ///< The last good ones.
  QuaternionOutput quaternion_ = quaternion_output(own("quaternion"));
  VectorOutput rate_ = vector_output(own("rate"), "rad/s");
  VectorOutput momentum_ = vector_output(own("momentum"), "Nms");
  VectorOutput position_ = vector_output(own("position"), "m");
  VectorOutput velocity_ = vector_output(own("velocity"), "m/s");
  VectorOutput sun_ = vector_output(own("sun"), "");
  Output illumination_ = output(own("illumination"));
  VectorOutput field_ = vector_output(own("field"), "T");
};

}  // namespace

void DynamicsSettings::describe(SettingsVisitor& visit) {
  body.describe(visit);
  orbit.describe(visit);
  visit.count("wheels", wheels, most_sources);
  visit.count("torques", torques, most_sources);
}

std::unique_ptr<Equipment> make_dynamics(const std::string& id, const DynamicsSettings& settings) {
  return std::make_unique<Dynamics>(id, settings);
}

}  // namespace orrery

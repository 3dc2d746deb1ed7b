#include <algorithm>
#include <cmath>

#include "orrery/models/gyroscope.hpp"
#include "orrery/models/magnetometer.hpp"
#include "orrery/models/unit.hpp"

namespace orrery {
namespace {

constexpr double largest_truth = 1e6;

/// Measures a vector along the axes of the body. The magnetometer and the gyroscope differ only in
/// what they measure, and in their defaults.
template <class Settings>
class VectorSensor final : public Unit {
 public:
  VectorSensor(const std::string& id, const Settings& settings, const std::string& quantity,
               const std::string& unit)
      : Unit("aocs", id, SettingsCheck::of(settings)),
        settings_(settings),
        truth_(vector_input("aocs.truth." + quantity, unit, largest_truth)),
        reading_(vector_output(own(quantity), unit)) {}

  void on_tick(const Tick& tick) override {
    const bool powered = is_on(power_);
    const double walk = settings_.bias_walk * std::sqrt(tick.dt_seconds);
    for (std::size_t axis = 0; axis < bias_.size(); ++axis) {
      bias_[axis] += noise(walk);
      const double sensed = get(truth_[axis]) + bias_[axis] + noise(settings_.noise);
      write(reading_[axis], powered ? std::clamp(sensed, -settings_.range, settings_.range) : 0);
    }
    put(status_, powered);
  }

  void transfer(StateArchive& archive) override {
    Unit::transfer(archive);
    archive(bias_);
  }

 private:
  Settings settings_;
  Vector3 bias_ = settings_.bias;
  VectorInput truth_;
  Choice power_ = power_switch();
  VectorOutput reading_;
  Status status_ = status(own("status"), 1);
};

void describe_sensor(auto& settings, SettingsVisitor& visit) {
  visit.number("noise", settings.noise, {0, largest_truth});
  visit.numbers("bias", settings.bias, plus_or_minus(largest_truth));
  visit.number("bias_walk", settings.bias_walk, {0, largest_truth});
  visit.number("range", settings.range, {0, largest_truth});
}

}  // namespace

void MagnetometerSettings::describe(SettingsVisitor& visit) {
  describe_sensor(*this, visit);
}

void GyroscopeSettings::describe(SettingsVisitor& visit) {
  describe_sensor(*this, visit);
}

std::unique_ptr<Equipment> make_magnetometer(const std::string& id,
                                             const MagnetometerSettings& settings) {
  return std::make_unique<VectorSensor<MagnetometerSettings>>(id, settings, "field", "T");
}

std::unique_ptr<Equipment> make_gyroscope(const std::string& id,
                                          const GyroscopeSettings& settings) {
  return std::make_unique<VectorSensor<GyroscopeSettings>>(id, settings, "rate", "rad/s");
}

}  // namespace orrery

#include "orrery/models/magnetorquer.hpp"

#include <Eigen/Geometry>

#include "orrery/models/unit.hpp"

namespace orrery {
namespace {

class Magnetorquer final : public Unit {
 public:
  Magnetorquer(const std::string& id, const MagnetorquerSettings& settings)
      : Unit("aocs", id, SettingsCheck::of(settings)),
        dipole_(vector_input(own("dipole"), "Am2", settings.max_dipole)) {}

  void on_tick(const Tick& /*tick*/) override {
    const bool powered = is_on(power_);
    const Eigen::Vector3d dipole(get(dipole_).data());
    const Eigen::Vector3d field(get(field_).data());
    put(torque_, powered ? to_vector(dipole.cross(field)) : Vector3{});
    put(status_, powered);
  }

 private:
  VectorInput dipole_;
  VectorInput field_ = vector_input(own("b_field"), "T", 1);
  Choice power_ = power_switch();
  VectorOutput torque_ = vector_output(own("torque"), "Nm");
  Status status_ = status(own("status"), 1);
};

}  // namespace

void MagnetorquerSettings::describe(SettingsVisitor& visit) {
  visit.number("max_dipole", max_dipole, {0, 1e5});
}

std::unique_ptr<Equipment> make_magnetorquer(const std::string& id,
                                             const MagnetorquerSettings& settings) {
  return std::make_unique<Magnetorquer>(id, settings);
}

}  // namespace orrery

#pragma once

#include <memory>
#include <string>

#include "orrery/models/orbit.hpp"
#include "orrery/models/rigid_body.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

struct DynamicsSettings {
  static constexpr int most_sources = 16;

  RigidBodySettings body{};
  OrbitSettings orbit{};
  int wheels = 4;   ///< How many can be wired.
  int torques = 2;  ///< Likewise, outside torques.

  void describe(SettingsVisitor& visit);
};

/// The spacecraft as a rigid body in orbit, and the Sun and the field that it sees.
std::unique_ptr<Equipment> make_dynamics(const std::string& id,
                                         const DynamicsSettings& settings = {});

}  // namespace orrery

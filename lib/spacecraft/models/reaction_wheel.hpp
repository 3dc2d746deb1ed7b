#pragma once

#include <memory>
#include <string>

#include "orrery/models/settings.hpp"
#include "orrery/models/vector.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

struct ReactionWheelSettings {
  Vector3 axis{1, 0, 0};
  double inertia = 0.002;          ///< kg m²
  double max_torque = 0.2;         ///< Nm
  double max_speed = 6000;         ///< rpm
  double coulomb_friction = 2e-4;  ///< Nm
  double viscous_friction = 2e-6;  ///< Nms
  double speed = 0;                ///< rpm, at the start

  void describe(SettingsVisitor& visit);
};

/// A wheel with friction and limits, whose momentum is wired to the dynamics.
std::unique_ptr<Equipment> make_reaction_wheel(const std::string& id,
                                               const ReactionWheelSettings& settings = {});

}  // namespace orrery

#pragma once

#include <memory>
#include <string>

#include "orrery/models/settings.hpp"
#include "orrery/models/vector.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

/// In tesla.
struct MagnetometerSettings {
  double noise = 1e-8;  ///< The standard deviation of a sample.
  Vector3 bias{};
  double bias_walk = 0;  ///< The standard deviation of the change of the bias in one second.
  double range = 1e-4;

  void describe(SettingsVisitor& visit);
};

std::unique_ptr<Equipment> make_magnetometer(const std::string& id,
                                             const MagnetometerSettings& settings = {});

}  // namespace orrery

#pragma once

#include <memory>
#include <string>

#include "orrery/models/settings.hpp"
#include "orrery/models/vector.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

/// In rad/s.
struct GyroscopeSettings {
  double noise = 1e-5;  ///< The standard deviation of a sample.
  Vector3 bias{};
  double bias_walk = 1e-7;  ///< The standard deviation of the change of the bias in one second.
  double range = 1;

  void describe(SettingsVisitor& visit);
};

std::unique_ptr<Equipment> make_gyroscope(const std::string& id,
                                          const GyroscopeSettings& settings = {});

}  // namespace orrery

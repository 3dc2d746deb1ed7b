#pragma once

#include <memory>
#include <string>

#include "orrery/models/settings.hpp"
#include "orrery/models/vector.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

struct StarTrackerSettings {
  Vector3 boresight{0, 0, 1};
  double sun_exclusion = 30;     ///< degrees
  double max_rate = 0.035;       ///< rad/s
  double acquisition_time = 10;  ///< s
  double noise = 5e-5;           ///< rad, about each axis

  void describe(SettingsVisitor& visit);
};

/// Measures the attitude, once it has seen the stars for long enough.
std::unique_ptr<Equipment> make_star_tracker(const std::string& id,
                                             const StarTrackerSettings& settings = {});

}  // namespace orrery

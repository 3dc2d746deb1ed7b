#pragma once

#include "orrery/models/settings.hpp"
#include "orrery/models/vector.hpp"

namespace orrery {

inline constexpr double earth_radius = 6'378'137;  ///< m, at the equator

/// Angles are in degrees.
struct OrbitSettings {
  double altitude = 550;  ///< km, of the perigee
  double eccentricity = 0;
  double inclination = 97.6;
  double ascending_node = 280;
  double argument_of_perigee = 0;
  double mean_anomaly = 0;  ///< At simulation time 0.

  void describe(SettingsVisitor& visit);
};

/// In the inertial frame.
struct OrbitState {
  Vector3 position;  ///< m
  Vector3 velocity;  ///< m/s
};

/// A Kepler orbit of the Earth. It is a function of time, so no error builds up.
class Orbit {
 public:
  explicit Orbit(const OrbitSettings& settings);

  [[nodiscard]] OrbitState at(double seconds) const noexcept;

 private:
  double eccentricity_;
  double major_axis_;  ///< The semi-axes, in m.
  double minor_axis_;
  double mean_motion_;  ///< rad/s
  double first_anomaly_;
  Vector3 to_perigee_{};
  Vector3 across_{};  ///< A quarter turn on from the perigee.
};

}  // namespace orrery

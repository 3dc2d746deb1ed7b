#include "orrery/models/orbit.hpp"

#include <cmath>
#include <numbers>

#include <Eigen/Geometry>

namespace orrery {
namespace {

constexpr double earth_gravity = 3.986004418e14;  // m³/s²

/// Solves Kepler's equation by Newton's method. From Danby's first guess it always converges.
double eccentric_anomaly(double mean_anomaly, double eccentricity) noexcept {
  constexpr int most_iterations = 30;
  const double mean = std::remainder(mean_anomaly, 2 * std::numbers::pi);
  double anomaly = mean + std::copysign(0.85 * eccentricity, mean);
  for (int iteration = 0; eccentricity > 0 && iteration < most_iterations; ++iteration) {
    const double excess = (anomaly - eccentricity * std::sin(anomaly) - mean) /
                          (1 - eccentricity * std::cos(anomaly));
    anomaly -= excess;
    if (std::abs(excess) < 1e-9) {  // What is left is of the order of its square.
      break;
    }
  }
  return anomaly;
}

}  // namespace

void OrbitSettings::describe(SettingsVisitor& visit) {
  visit.number("altitude", altitude, {100, 1e6});
  visit.number("eccentricity", eccentricity, {0, 0.95});
  visit.number("inclination", inclination, {0, 180});
  visit.number("ascending_node", ascending_node, plus_or_minus(360));
  visit.number("argument_of_perigee", argument_of_perigee, plus_or_minus(360));
  visit.number("mean_anomaly", mean_anomaly, plus_or_minus(360));
}

Orbit::Orbit(const OrbitSettings& settings)
    : eccentricity_(settings.eccentricity),
      major_axis_((earth_radius + 1000 * settings.altitude) / (1 - eccentricity_)),
      minor_axis_(major_axis_ * std::sqrt(1 - eccentricity_ * eccentricity_)),
      mean_motion_(std::sqrt(earth_gravity / major_axis_) / major_axis_),
      first_anomaly_(radians(settings.mean_anomaly)) {
  using Eigen::AngleAxisd;
  using Eigen::Vector3d;
  const Eigen::Quaterniond plane =
      AngleAxisd(radians(settings.ascending_node), Vector3d::UnitZ()) *
      AngleAxisd(radians(settings.inclination), Vector3d::UnitX()) *
      AngleAxisd(radians(settings.argument_of_perigee), Vector3d::UnitZ());
  to_perigee_ = to_vector(plane * Vector3d::UnitX());
  across_ = to_vector(plane * Vector3d::UnitY());
}

OrbitState Orbit::at(double seconds) const noexcept {
  const double anomaly = eccentric_anomaly(first_anomaly_ + mean_motion_ * seconds, eccentricity_);
  const double sine = std::sin(anomaly);
  const double cosine = std::cos(anomaly);
  const double anomaly_rate = mean_motion_ / (1 - eccentricity_ * cosine);
  const Eigen::Vector3d major = major_axis_ * Eigen::Vector3d(to_perigee_.data());
  const Eigen::Vector3d minor = minor_axis_ * Eigen::Vector3d(across_.data());
  return {to_vector((cosine - eccentricity_) * major + sine * minor),
          to_vector(anomaly_rate * (cosine * minor - sine * major))};
}

}  // namespace orrery

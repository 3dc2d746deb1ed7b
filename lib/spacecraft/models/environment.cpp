#include "orrery/models/environment.hpp"

#include <cmath>

#include <Eigen/Core>

#include "orrery/models/orbit.hpp"

namespace orrery {

// The Astronomical Almanac's low-precision series.
Vector3 sun_direction(double days) noexcept {
  const double obliquity = radians(23.439);
  const double anomaly = radians(357.528 + 0.9856003 * days);
  const double equation_of_centre = std::sin(anomaly) * (1.915 + 0.040 * std::cos(anomaly));
  const double longitude = radians(280.460 + 0.9856474 * days + equation_of_centre);
  const double sine = std::sin(longitude);
  return {std::cos(longitude), std::cos(obliquity) * sine, std::sin(obliquity) * sine};
}

bool is_in_shadow(const Vector3& position, const Vector3& sun) noexcept {
  const double sunward = dot(position, sun);
  return sunward < 0 && dot(position, position) - sunward * sunward < earth_radius * earth_radius;
}

Vector3 magnetic_field(const Vector3& position, double days) noexcept {
  // The first degree of IGRF 2020, in tesla, and the radius that it refers to.
  constexpr double g10 = -29404.8e-9;
  constexpr double g11 = -1450.9e-9;
  constexpr double h11 = 4652.5e-9;
  constexpr double reference_radius = 6'371'200;

  const double sidereal_angle = radians(280.46061837 + 360.98564736629 * days);
  const double sine = std::sin(sidereal_angle);
  const double cosine = std::cos(sidereal_angle);
  const Eigen::Vector3d dipole(g11 * cosine - h11 * sine, g11 * sine + h11 * cosine, g10);

  const double radius = std::sqrt(dot(position, position));
  const Eigen::Vector3d up = Eigen::Vector3d(position.data()) * (1 / radius);
  const double nearness = reference_radius / radius;
  return to_vector(nearness * nearness * nearness * (3 * dipole.dot(up) * up - dipole));
}

}  // namespace orrery

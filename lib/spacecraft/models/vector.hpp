#pragma once

#include <array>
#include <numbers>

namespace orrery {

using Vector3 = std::array<double, 3>;

/// w, x, y, z. It turns body into inertial coordinates.
using Quaternion = std::array<double, 4>;

constexpr double dot(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

constexpr double radians(double degrees) {
  return degrees * (std::numbers::pi / 180);
}

// The way back from Eigen, which no header of ours includes.

constexpr Vector3 to_vector(const auto& vector) {
  return {vector.x(), vector.y(), vector.z()};
}

constexpr Quaternion to_quaternion(const auto& rotation) {
  return {rotation.w(), rotation.x(), rotation.y(), rotation.z()};
}

}  // namespace orrery

#pragma once

#include "orrery/models/vector.hpp"

// Vectors are in the inertial frame, positions in metres, and `days` count from 2000-01-01 12:00.

namespace orrery {

/// The unit vector from the Earth to the Sun, to about 0.01°.
Vector3 sun_direction(double days) noexcept;

bool is_in_shadow(const Vector3& position, const Vector3& sun) noexcept;

/// In tesla.
Vector3 magnetic_field(const Vector3& position, double days) noexcept;

}  // namespace orrery

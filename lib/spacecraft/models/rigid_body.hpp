#pragma once

#include "orrery/core/state_archive.hpp"
#include "orrery/models/settings.hpp"
#include "orrery/models/vector.hpp"

namespace orrery {

struct RigidBodySettings {
  Vector3 inertia{2, 2.4, 1.6};  ///< kg m², the diagonal of the matrix
  Vector3 products{};            ///< Its xy, xz and yz elements.
  Quaternion quaternion{1, 0, 0, 0};
  Vector3 rate{0.05, -0.04, 0.03};  ///< rad/s

  void describe(SettingsVisitor& visit);
};

/// The attitude of a body that carries wheels.
///
/// What is integrated is the total angular momentum in the inertial frame, and the rate follows
/// from it. So an error of integration can misplace the attitude, but never makes momentum.
class RigidBody {
 public:
  explicit RigidBody(const RigidBodySettings& settings);

  /// Over `seconds`, the wheels' momentum goes linearly to `wheels` under a constant `torque`, both
  /// in the body frame. At the first step, the wheels count as having spun so all along.
  /// False if the step was too long to be followed accurately.
  bool advance(const Vector3& wheels, const Vector3& torque, double seconds) noexcept;

  [[nodiscard]] const Quaternion& attitude() const noexcept { return attitude_; }
  [[nodiscard]] const Vector3& rate() const noexcept { return rate_; }

  /// `q (I ω + h) q*`, from the attitude and the rate as they are published.
  [[nodiscard]] Vector3 total_momentum() const noexcept;

  [[nodiscard]] Vector3 to_body_frame(const Vector3& inertial) const noexcept;

  void transfer(StateArchive& archive) {
    archive(attitude_, rate_, momentum_, wheels_, has_stepped_);
  }

 private:
  std::array<double, 9> inertia_{};
  std::array<double, 9> inverse_{};
  double rate_per_momentum_ = 0;  ///< An upper bound, over all directions.

  Quaternion attitude_{};
  Vector3 rate_;
  Vector3 momentum_{};
  Vector3 wheels_{};
  bool has_stepped_ = false;
};

}  // namespace orrery

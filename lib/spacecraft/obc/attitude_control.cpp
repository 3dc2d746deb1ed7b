#include "orrery/obc/attitude_control.hpp"

#include <cmath>
#include <numbers>

#include <Eigen/Geometry>

namespace orrery::obc {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;

constexpr double radians_per_second_in_rpm = std::numbers::pi / 30;

Vector3d vector_of(const Vector3& v) {
  return {v[0], v[1], v[2]};
}

Quaterniond rotation_of(const Quaternion& q) {
  return {q[0], q[1], q[2], q[3]};
}

bool is_rotation(const Quaternion& q) {
  return std::isnormal(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
}

bool is_finite(const Vector3& v) {
  return std::isfinite(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

/// Scaled down until no axis is beyond `limit`, so that its direction is kept. Dividing first
/// puts the largest axis exactly at the limit, and never a rounding error beyond.
Vector3d within(const Vector3d& v, double limit) {
  const auto largest = v.cwiseAbs().maxCoeff();
  return largest > limit ? Vector3d(v / largest * limit) : v;
}

/// The shorter turn from `target` to `attitude`. Its axis is the same in both their frames.
Quaterniond offset_from(const Quaternion& target, const Quaternion& attitude) {
  const auto turn = (rotation_of(target).conjugate() * rotation_of(attitude)).normalized();
  return turn.w() < 0 ? Quaterniond(-turn.coeffs()) : turn;
}

}  // namespace

AttitudeControl::AttitudeControl(const Gains& gains, const std::vector<WheelSettings>& wheels)
    : gains_(gains) {
  // The small diagonal lets wheels that do not span three axes do what they can.
  Eigen::Matrix3d span = 1e-9 * Eigen::Matrix3d::Identity();
  for (const auto& wheel : wheels) {
    const Vector3d axis = vector_of(wheel.axis).normalized();
    span += axis * axis.transpose();
  }
  for (const auto& wheel : wheels) {
    const Vector3d axis = vector_of(wheel.axis).normalized();
    wheels_.push_back({to_vector(axis * (wheel.inertia * radians_per_second_in_rpm)),
                       to_vector(span.inverse() * axis)});
  }
}

void AttitudeControl::sense(const Sensed& sensed, double dt) noexcept {
  if (is_finite(sensed.field)) {
    // A magnetometer without power reads zero, and its first reading after that is no change.
    const bool has_both = state_.field != Vector3{} && sensed.field != Vector3{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto step = has_both ? sensed.field[axis] - state_.field[axis] : 0;
      auto& change = state_.field_change[axis];
      change = (gains_.bdot_filter * change + step) / (gains_.bdot_filter + dt);
    }
    state_.field = sensed.field;
  }
  if (is_finite(sensed.rate)) {
    state_.rate = sensed.rate;
  }
  if (sensed.attitude && is_rotation(*sensed.attitude)) {
    state_.attitude = *sensed.attitude;
  } else if (is_rotation(state_.attitude)) {
    const Eigen::AngleAxisd turn(rate() * dt, vector_of(state_.rate).normalized());
    state_.attitude =
        to_quaternion((rotation_of(state_.attitude) * Quaterniond(turn)).normalized());
  }
}

Vector3 AttitudeControl::damping_dipole() const noexcept {
  // A subtraction, so that no change shows as 0 and not as -0.
  const Vector3d dipole = Vector3d::Zero() - gains_.bdot_gain * vector_of(state_.field_change);
  return to_vector(within(dipole, gains_.max_dipole));
}

AttitudeControl::Demand AttitudeControl::point(const Quaternion& target, const PerWheel& speeds,
                                               double dt) noexcept {
  // Without an attitude, a slow turn takes the star tracker out of the Sun.
  Vector3d wanted_rate = Vector3d(1, 1, 1).normalized() * (gains_.slew_rate / 2);
  if (!is_rotation(target)) {
    wanted_rate.setZero();
  } else if (is_rotation(state_.attitude)) {
    const Vector3d error = 2 * offset_from(target, state_.attitude).vec();
    wanted_rate = -gains_.proportional / gains_.derivative * error;
    if (wanted_rate.norm() > gains_.slew_rate) {
      wanted_rate *= gains_.slew_rate / wanted_rate.norm();
    } else {
      state_.integral = to_vector(
          within(vector_of(state_.integral) - gains_.integral * dt * error, gains_.max_torque));
    }
  }
  const Vector3d on_body = within(
      gains_.derivative * (wanted_rate - vector_of(state_.rate)) + vector_of(state_.integral),
      gains_.max_torque);

  Demand demand;
  Vector3d momentum = Vector3d::Zero();
  for (std::size_t index = 0; index < wheels_.size(); ++index) {
    demand.torques[index] = -vector_of(wheels_[index].share).dot(on_body);
    momentum += speeds[index] * vector_of(wheels_[index].momentum_per_rpm);
  }
  const Vector3d field = vector_of(state_.field);
  const Vector3d dipole = gains_.unloading_gain / field.squaredNorm() * momentum.cross(field);
  if (is_finite(to_vector(dipole))) {
    demand.dipole = to_vector(within(dipole, gains_.max_dipole));
  }
  return demand;
}

double AttitudeControl::rate() const noexcept {
  return vector_of(state_.rate).norm();
}

double AttitudeControl::angle_to(const Quaternion& target) const noexcept {
  if (!is_rotation(state_.attitude) || !is_rotation(target)) {
    return std::numbers::pi;
  }
  const auto offset = offset_from(target, state_.attitude);
  return 2 * std::atan2(offset.vec().norm(), offset.w());
}

}  // namespace orrery::obc

#include "orrery/models/rigid_body.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Geometry>

namespace orrery {
namespace {

using Eigen::Matrix3d;
using Eigen::Quaterniond;
using Eigen::Vector3d;

constexpr double largest_turn = 0.05;  // rad, in one substep
constexpr double most_substeps = 1000;

Quaterniond rotation_of(const Quaternion& q) noexcept {
  return {q[0], q[1], q[2], q[3]};
}

Matrix3d inertia_of(const RigidBodySettings& settings) {
  const auto [xx, yy, zz] = settings.inertia;
  const auto [xy, xz, yz] = settings.products;
  return Matrix3d{{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}};
}

/// The variables of integration, or their rates of change.
struct Motion {
  Eigen::Vector4d attitude;  ///< As Eigen orders a quaternion.
  Vector3d momentum;

  [[nodiscard]] Motion plus(double seconds, const Motion& change) const noexcept {
    return {attitude + seconds * change.attitude, momentum + seconds * change.momentum};
  }
};

/// The equations of motion over one step.
struct MotionLaw {
  Matrix3d inverse_inertia;
  Vector3d first_wheels;
  Vector3d wheel_torque;
  Vector3d outside_torque;

  [[nodiscard]] Motion change(const Motion& motion, double time) const noexcept {
    const Quaterniond attitude(motion.attitude);
    const Vector3d wheels = first_wheels + time * wheel_torque;
    const Vector3d rate = inverse_inertia * (attitude.conjugate() * motion.momentum - wheels);
    return {0.5 * (attitude * Quaterniond(0, rate.x(), rate.y(), rate.z())).coeffs(),
            attitude * outside_torque};
  }

  [[nodiscard]] Motion runge_kutta(const Motion& from, double time, double step) const noexcept {
    const auto k1 = change(from, time);
    const auto k2 = change(from.plus(step / 2, k1), time + step / 2);
    const auto k3 = change(from.plus(step / 2, k2), time + step / 2);
    const auto k4 = change(from.plus(step, k3), time + step);
    auto to = from.plus(step / 6, k1.plus(2, k2).plus(2, k3).plus(1, k4));
    to.attitude.normalize();
    return to;
  }
};

}  // namespace

void RigidBodySettings::describe(SettingsVisitor& visit) {
  visit.numbers("inertia", inertia, {1e-6, 1e12});
  visit.numbers("products", products, plus_or_minus(1e12));
  // Sylvester's criterion, with a margin that keeps the inverse meaningful.
  const auto matrix = inertia_of(*this);
  visit.require("products",
                matrix.topLeftCorner<2, 2>().determinant() > 0 &&
                    matrix.determinant() > 1e-6 * matrix.diagonal().prod(),
                "too large for the inertia; the matrix must be positive definite");
  visit.direction("quaternion", quaternion);
  visit.numbers("rate", rate, plus_or_minus(100));
}

RigidBody::RigidBody(const RigidBodySettings& settings)
    : attitude_(to_quaternion(rotation_of(settings.quaternion).normalized())),
      rate_(settings.rate) {
  const Matrix3d inertia = inertia_of(settings);
  const Matrix3d inverse = inertia.inverse();
  Matrix3d::Map(inertia_.data()) = inertia;
  Matrix3d::Map(inverse_.data()) = inverse;
  rate_per_momentum_ = inverse.cwiseAbs().rowwise().sum().maxCoeff();
}

bool RigidBody::advance(const Vector3& wheels, const Vector3& torque, double seconds) noexcept {
  if (!has_stepped_) {
    wheels_ = wheels;
    momentum_ = total_momentum();
    has_stepped_ = true;
  }
  const Vector3d first_wheels(wheels_.data());
  const Vector3d last_wheels(wheels.data());
  const MotionLaw law{Matrix3d(inverse_.data()), first_wheels,
                      (last_wheels - first_wheels) * (1 / seconds), Vector3d(torque.data())};
  Motion motion{rotation_of(attitude_).coeffs(), Vector3d(momentum_.data())};

  // This bounds the frequency of nutation as well as the rate.
  const double fastest =
      rate_per_momentum_ * (motion.momentum.norm() + seconds * law.outside_torque.norm() +
                            std::max(first_wheels.norm(), last_wheels.norm()));
  const double needed = std::ceil(fastest * seconds / largest_turn);
  const int substeps = static_cast<int>(std::clamp(needed, 1.0, most_substeps));
  const double step = seconds / substeps;
  // Far past its accuracy the method overflows, so a body that cannot be followed turns slower.
  const double followed = std::min(1.0, 1 / (fastest * step));
  for (int substep = 0; substep < substeps; ++substep) {
    motion = law.runge_kutta(motion, substep * step, followed * step);
  }

  const Quaterniond attitude(motion.attitude);
  const Vector3d own_momentum = attitude.conjugate() * motion.momentum - last_wheels;
  attitude_ = to_quaternion(attitude);
  rate_ = to_vector((law.inverse_inertia * own_momentum).eval());
  momentum_ = to_vector(motion.momentum);
  wheels_ = wheels;
  return needed <= most_substeps;
}

Vector3 RigidBody::total_momentum() const noexcept {
  const Vector3d own_momentum = Matrix3d(inertia_.data()) * Vector3d(rate_.data());
  return to_vector(rotation_of(attitude_) * (own_momentum + Vector3d(wheels_.data())));
}

Vector3 RigidBody::to_body_frame(const Vector3& inertial) const noexcept {
  return to_vector(rotation_of(attitude_).conjugate() * Vector3d(inertial.data()));
}

}  // namespace orrery

#pragma once

#include "orrery/core/state_archive.hpp"
#include "orrery/obc/obc_settings.hpp"

namespace orrery::obc {

using PerWheel = std::array<double, max_wheels>;

/// What the sensors say at one step, in the body frame.
struct Sensed {
  Vector3 field{};  ///< T
  Vector3 rate{};   ///< rad/s
  std::optional<Quaternion> attitude{};
};

/// The estimator and the control laws. It knows nothing of ports, buses or modes.
class AttitudeControl {
 public:
  struct Demand {
    Vector3 dipole{};    ///< A m2
    PerWheel torques{};  ///< On the rotors, in N m.
  };

  AttitudeControl(const Gains& gains, const std::vector<WheelSettings>& wheels);

  /// Comes first at each step. A reading that is not a number is passed over.
  void sense(const Sensed& sensed, double dt) noexcept;

  /// B-dot: a dipole against the change of the field.
  [[nodiscard]] Vector3 damping_dipole() const noexcept;

  /// Turns toward `target` on the wheels, and unloads them on the magnetorquers. Speeds are in rpm.
  Demand point(const Quaternion& target, const PerWheel& speeds, double dt) noexcept;

  [[nodiscard]] double rate() const noexcept;

  /// In radians; a half turn until the star tracker has given an attitude.
  [[nodiscard]] double angle_to(const Quaternion& target) const noexcept;

  void begin_pointing() noexcept { state_.integral = {}; }
  void forget() noexcept { state_ = {}; }
  void transfer(StateArchive& archive) { archive(state_); }

 private:
  struct Wheel {
    Vector3 momentum_per_rpm;
    Vector3 share;  ///< Its row of the pseudo-inverse of the axes.
  };

  struct State {
    Vector3 field{};
    Vector3 field_change{};
    Vector3 rate{};
    Quaternion attitude{};  ///< All zeros until it is known.
    Vector3 integral{};
  };

  Gains gains_;
  std::vector<Wheel> wheels_;
  State state_;
};

}  // namespace orrery::obc

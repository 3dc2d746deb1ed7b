#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "orrery/core/time.hpp"
#include "orrery/models/settings.hpp"
#include "orrery/models/vector.hpp"

namespace orrery::obc {

enum class Mode : std::uint8_t {
  safe,      ///< The magnetorquers damp the rates, and only a command leads on.
  detumble,  ///< The same, until the rates are low enough for pointing.
  pointing,
  idle,  ///< The actuators are left alone.
};

inline constexpr std::array<std::string_view, 4> mode_names{"safe", "detumble", "pointing", "idle"};

/// The defaults suit the built-in equipment's.
struct Gains {
  double bdot_gain = 8e6;         ///< A m2 s / T
  double bdot_filter = 1;         ///< s
  double max_dipole = 10;         ///< A m2
  double detumbled_rate = 0.01;   ///< rad/s
  double proportional = 0.18;     ///< N m / rad
  double integral = 0.01;         ///< N m / (rad s)
  double derivative = 1.1;        ///< N m s / rad
  double slew_rate = 0.02;        ///< rad/s
  double max_torque = 0.05;       ///< N m
  double unloading_gain = 0.002;  ///< 1/s

  void describe(SettingsVisitor& visit);
};

inline constexpr std::size_t max_wheels = 8;

/// Its ports `aocs.ID.torque_cmd` and `aocs.ID.speed` are mapped on the bus.
struct WheelSettings {
  std::string id;
  Vector3 axis{1, 0, 0};
  double inertia = 0.002;  ///< kg m2

  void describe(SettingsVisitor& visit);
};

struct HousekeepingSettings {
  std::uint16_t id = 0;
  Duration every{};
  std::vector<std::string> parameters;
};

struct Settings {
  std::uint16_t apid = 0x65;
  Mode mode = Mode::safe;
  std::optional<Duration> watchdog{};
  std::optional<std::string> bus{};
  std::vector<WheelSettings> wheels{};
  Duration wheel_timeout = std::chrono::seconds(1);
  Gains gains{};
  std::vector<HousekeepingSettings> housekeeping{};
};

}  // namespace orrery::obc

#pragma once

#include "orrery/models/settings.hpp"
#include "orrery/models/vector.hpp"

// The laws of the power system. They need nothing else of Orrery's, so that the example FMU can be
// built from them too. Currents are positive into the battery.

namespace orrery {

inline constexpr Bounds powers{0, 1e6};                 ///< W
inline constexpr Bounds voltages{1e-3, 1e4};            ///< V
inline constexpr Bounds currents = plus_or_minus(1e6);  ///< A

struct SolarArraySettings {
  double peak_power = 90;  ///< W
  Vector3 normal{};        ///< All zeros for an array that follows the Sun.

  void describe(SettingsVisitor& visit);
};

struct PcduSettings {
  static constexpr std::size_t outlets = 8;

  double load_power = 30;                   ///< W, until the port says otherwise
  std::array<double, outlets> lcl_loads{};  ///< W
  double mppt_efficiency = 0.95;
  double max_charge_current = 10;      ///< A
  double end_of_charge_voltage = 4.2;  ///< V, like the rest
  double taper = 0.25;
  double uvlo_voltage = 3.1;
  double uvlo_recovery_voltage = 3.4;

  void describe(SettingsVisitor& visit);
};

struct BatterySettings {
  double capacity = 20;  ///< Ah
  double initial_soc = 0.8;
  double empty_voltage = 3;   ///< V
  double full_voltage = 4.2;  ///< V
  double resistance = 0.01;   ///< Ω

  void describe(SettingsVisitor& visit);
};

struct PcduState {
  double current = 0;
  double load = 0;  ///< W, as supplied
  bool is_locked_out = false;
};

struct BatteryState {
  double soc = 0;
  double voltage = 0;
  double current = 0;
};

/// Shares `solar` watts between a `demand` and a battery that stands at `voltage`.
PcduState regulate(const PcduSettings& pcdu, bool was_locked_out, double solar, double demand,
                   double voltage) noexcept;

BatteryState at_rest(const BatterySettings& battery, double soc) noexcept;

/// The battery after it has been offered `current` for `seconds`, which is more than 0.
BatteryState charge(const BatterySettings& battery, double soc, double current,
                    double seconds) noexcept;

}  // namespace orrery

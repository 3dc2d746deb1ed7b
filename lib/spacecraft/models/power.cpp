#include "orrery/models/power.hpp"

#include <algorithm>

namespace orrery {

void SolarArraySettings::describe(SettingsVisitor& visit) {
  visit.number("peak_power", peak_power, powers);
  visit.numbers("normal", normal, plus_or_minus(1e6));
}

void PcduSettings::describe(SettingsVisitor& visit) {
  visit.number("load_power", load_power, powers);
  visit.numbers("lcl_loads", lcl_loads, powers);
  visit.number("mppt_efficiency", mppt_efficiency, {0, 1});
  visit.number("max_charge_current", max_charge_current, {0, currents.high});
  visit.number("end_of_charge_voltage", end_of_charge_voltage, voltages);
  visit.number("taper", taper, voltages);
  visit.number("uvlo_voltage", uvlo_voltage, {0, voltages.high});
  visit.number("uvlo_recovery_voltage", uvlo_recovery_voltage, {0, voltages.high});
  visit.require(
      "uvlo_recovery_voltage",
      uvlo_voltage <= uvlo_recovery_voltage && uvlo_recovery_voltage < end_of_charge_voltage,
      "must be at least uvlo_voltage, and less than end_of_charge_voltage");
}

void BatterySettings::describe(SettingsVisitor& visit) {
  visit.number("capacity", capacity, {1e-6, 1e6});
  visit.number("initial_soc", initial_soc, {0, 1});
  visit.number("empty_voltage", empty_voltage, voltages);
  visit.number("full_voltage", full_voltage, voltages);
  visit.require("full_voltage", full_voltage >= empty_voltage, "must be at least empty_voltage");
  visit.number("resistance", resistance, {0, 1000});
}

PcduState regulate(const PcduSettings& pcdu, bool was_locked_out, double solar, double demand,
                   double voltage) noexcept {
  const bool is_locked_out =
      voltage < (was_locked_out ? pcdu.uvlo_recovery_voltage : pcdu.uvlo_voltage);
  const double load = is_locked_out ? 0 : demand;
  const double headroom = std::clamp((pcdu.end_of_charge_voltage - voltage) / pcdu.taper, 0.0, 1.0);
  const double surplus = (pcdu.mppt_efficiency * solar - load) / voltage;
  return {std::clamp(surplus, currents.low, headroom * pcdu.max_charge_current), load,
          is_locked_out};
}

BatteryState at_rest(const BatterySettings& battery, double soc) noexcept {
  return {soc, battery.empty_voltage + (battery.full_voltage - battery.empty_voltage) * soc, 0};
}

BatteryState charge(const BatterySettings& battery, double soc, double current,
                    double seconds) noexcept {
  const double current_to_fill = 3600 * battery.capacity / seconds;
  const double taken = std::clamp(current, -soc * current_to_fill, (1 - soc) * current_to_fill);
  const auto rest = at_rest(battery, std::clamp(soc + current / current_to_fill, 0.0, 1.0));
  return {rest.soc, std::max(0.0, rest.voltage + battery.resistance * taken), taken};
}

}  // namespace orrery

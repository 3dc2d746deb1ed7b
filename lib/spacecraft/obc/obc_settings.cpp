#include "orrery/obc/obc_settings.hpp"

namespace orrery::obc {

void Gains::describe(SettingsVisitor& visit) {
  visit.number("bdot_gain", bdot_gain, {0, 1e12});
  visit.number("bdot_filter", bdot_filter, {0, 1e4});
  visit.number("max_dipole", max_dipole, {0, 1e6});
  visit.number("detumbled_rate", detumbled_rate, {0, 100});
  visit.number("proportional", proportional, {0, 1e6});
  visit.number("integral", integral, {0, 1e6});
  visit.number("derivative", derivative, {1e-9, 1e6});
  visit.number("slew_rate", slew_rate, {0, 100});
  visit.number("max_torque", max_torque, {0, 1e4});
  visit.number("unloading_gain", unloading_gain, {0, 100});
}

void WheelSettings::describe(SettingsVisitor& visit) {
  visit.direction("axis", axis);
  visit.number("inertia", inertia, {1e-9, 100});
}

}  // namespace orrery::obc

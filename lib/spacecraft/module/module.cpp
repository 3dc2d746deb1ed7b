#include "orrery/spacecraft/module.hpp"

#include "orrery/models/battery.hpp"
#include "orrery/models/dynamics.hpp"
#include "orrery/models/gyroscope.hpp"
#include "orrery/models/ideal_wheel.hpp"
#include "orrery/models/magnetometer.hpp"
#include "orrery/models/magnetorquer.hpp"
#include "orrery/models/pcdu.hpp"
#include "orrery/models/reaction_wheel.hpp"
#include "orrery/models/settings_keys.hpp"
#include "orrery/models/solar_array.hpp"
#include "orrery/models/star_tracker.hpp"
#include "orrery/models/transponder.hpp"
#include "orrery/obc/obc_keys.hpp"
#include "orrery/scenario/registry.hpp"

namespace orrery {
namespace {

std::unique_ptr<ModelAdapter> read_ideal_wheel(const std::string& id, Mapping& /*entry*/,
                                               const LabelSource& /*labels*/) {
  return make_ideal_wheel(id);
}

}  // namespace

void spacecraft_module(Registry& registry) {
  registry.models.insert(registry.models.end(),
                         {{"ideal_wheel", read_ideal_wheel},
                          {"dynamics", read_settings_for<make_dynamics>},
                          {"reaction_wheel", read_settings_for<make_reaction_wheel>},
                          {"magnetorquer", read_settings_for<make_magnetorquer>},
                          {"magnetometer", read_settings_for<make_magnetometer>},
                          {"gyroscope", read_settings_for<make_gyroscope>},
                          {"star_tracker", read_settings_for<make_star_tracker>},
                          {"solar_array", read_settings_for<make_solar_array>},
                          {"pcdu", read_settings_for<make_pcdu>},
                          {"battery", read_settings_for<make_battery>},
                          {"transponder", read_settings_for<make_transponder>},
                          {"obc", read_obc},
                          {"ttc", read_ttc}});
}

}  // namespace orrery

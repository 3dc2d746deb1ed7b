#include "daemon/registry.hpp"

#include "orrery/bus/bus_keys.hpp"
#include "orrery/checkpoint/checkpoint_keys.hpp"
#include "orrery/emulator/emulator_keys.hpp"
#include "orrery/fmi/fmu_keys.hpp"
#include "orrery/ground/ground_keys.hpp"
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
#include "orrery/peer/peer_keys.hpp"
#include "orrery/pps/pps_keys.hpp"
#include "orrery/realtime/realtime_keys.hpp"
#include "orrery/run_file/run_file.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "orrery/smi/smi_equipment.hpp"
#include "orrery/sync/dds_sync_protocol.hpp"
#include "orrery/sync/shared_memory_sync_protocol.hpp"
#include "orrery/writer/record_keys.hpp"

namespace orrery {
namespace {

template <auto Make>
std::unique_ptr<ModelAdapter> without_keys(const std::string& id, Mapping& /*entry*/) {
  return Make(id);
}

std::unique_ptr<TickSource> read_software_tick_source(Mapping& /*bench*/) {
  return std::make_unique<SoftwareTickSource>();
}

}  // namespace

const Registry& built_in_registry() {
  static const Registry registry{
      .models = {{"ideal_wheel", without_keys<make_ideal_wheel>},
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
                 {"ttc", read_ttc}},
      .model_keys = {{"library", read_smi_equipment}, {"fmu", read_fmu_equipment}},
      .tick_sources = {{"software", read_software_tick_source},
                       {"realtime", read_realtime_tick_source},
                       {"pps", read_pps_tick_source}},
      .sync_protocols = {{"shm", read_shared_memory_sync}, {"dds", read_dds_sync}},
      .parts = {{"emulator", read_emulator},
                {"buses", read_buses},
                {"pps", read_pps},
                {"peers", read_peers, false},
                {"ground", read_ground},
                {"record", read_record, false},
                {"checkpoints", read_checkpoints, false}},
      .hash_of_ingredient = hash_of_ingredient,
  };
  return registry;
}

}  // namespace orrery

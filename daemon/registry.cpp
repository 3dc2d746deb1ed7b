#include "daemon/registry.hpp"

#include "orrery/bus/module.hpp"
#include "orrery/checkpoint/checkpoint_keys.hpp"
#include "orrery/emulator/module.hpp"
#include "orrery/fmi/fmu_keys.hpp"
#include "orrery/ground_module/module.hpp"
#include "orrery/peer/module.hpp"
#include "orrery/pps/module.hpp"
#include "orrery/realtime/realtime_keys.hpp"
#include "orrery/run_file/run_file.hpp"
#include "orrery/scenario/buses.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "orrery/smi/smi_equipment.hpp"
#include "orrery/spacecraft/module.hpp"
#include "orrery/sync/dds_sync_protocol.hpp"
#include "orrery/sync/shared_memory_sync_protocol.hpp"
#include "orrery/writer/record_keys.hpp"

namespace orrery {
namespace {

std::unique_ptr<TickSource> read_software_tick_source(Mapping& /*bench*/) {
  return std::make_unique<SoftwareTickSource>();
}

void kernel_module(Registry& registry) {
  registry.tick_sources = {{"software", read_software_tick_source},
                           {"realtime", read_realtime_tick_source}};
}

void hosts_module(Registry& registry) {
  registry.model_keys = {{"library", read_smi_equipment}, {"fmu", read_fmu_equipment, {"log"}}};
  registry.sync_protocols = {{"shm", read_shared_memory_sync}, {"dds", read_dds_sync}};
}

void buses_module(Registry& registry) {
  const auto read = [](const Node& node, const Node& bench, Assembly& assembly) {
    read_buses(node, bench, assembly, built_in_registry());
  };
  // Each item is compared as its type says.
  registry.parts.push_back({.name = "buses", .read = read, .is_compared = false});
}

void record_module(Registry& registry) {
  registry.parts.push_back(
      {.name = "record", .read = read_record, .has_bench_key = false, .is_compared = false});
  registry.parts.push_back({.name = "checkpoints",
                            .read = read_checkpoints,
                            .has_bench_key = false,
                            .is_compared = false});
  registry.hash_of_ingredient = hash_of_ingredient;
}

/// Their top-level keys are read in this order.
constexpr Module modules[] = {
    kernel_module, hosts_module, spacecraft_module, processor_module, buses_module,  mil1553_module,
    pps_module,    peer_module,  ground_module,     extra_module,     record_module,
};

}  // namespace

[[gnu::weak]] void extra_module(Registry& /*registry*/) {}

const Registry& built_in_registry() {
  static const auto registry = [] {
    Registry all;
    for (const auto add_to : modules) {
      add_to(all);
    }
    return all;
  }();
  return registry;
}

}  // namespace orrery

#include "daemon/registry.hpp"

#include <array>

#include "orrery/bus/module.hpp"
#include "orrery/can/module.hpp"
#include "orrery/checkpoint/checkpoint_keys.hpp"
#include "orrery/datagram/module.hpp"
#include "orrery/emulator/module.hpp"
#include "orrery/fmi/fmu_keys.hpp"
#include "orrery/ground_module/module.hpp"
#include "orrery/icd/described_units.hpp"
#include "orrery/network/module.hpp"
#include "orrery/peer/module.hpp"
#include "orrery/pps/module.hpp"
#include "orrery/realtime/realtime_keys.hpp"
#include "orrery/run_file/run_file.hpp"
#include "orrery/scenario/buses.hpp"
#include "orrery/serial/module.hpp"
#include "orrery/sim/model_device.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "orrery/smi/smi_equipment.hpp"
#include "orrery/spacecraft/module.hpp"
#include "orrery/spacewire/module.hpp"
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
  registry.codecs.push_back(&device_codec);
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
constexpr std::array modules{
    kernel_module,      // The software and real-time ticks
    hosts_module,       // Libraries, FMUs and workers
    spacecraft_module,  // The demo's equipment
    processor_module,   // Flight computers
    buses_module,       // The key that all types of bus share
    mil1553_module,     // MIL-STD-1553B
    network_module,     // What the next types of bus share
    icd_module,         // Units that are described in YAML
    serial_module,      // UART, RS-422 and RS-485
    can_module,         // CAN and CAN FD
    spacewire_module,   // SpaceWire and RMAP
    datagram_module,    // UDP
    pps_module,         // The pulse per second
    peer_module,        // Other simulators
    ground_module,      // Telecommands and telemetry
    extra_module,       // That of a test
    record_module,      // Run files and checkpoints
};

}  // namespace

[[gnu::weak]] void extra_module(Registry& /*registry*/) {}

const Registry& built_in_registry() {
  static const auto registry = [] {
    Registry all;
    for (const Module add_to : modules) {
      add_to(all);
    }
    return all;
  }();
  return registry;
}

}  // namespace orrery

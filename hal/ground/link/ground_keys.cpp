#include "orrery/ground/ground_keys.hpp"

#include "orrery/ground/bus_radio.hpp"
#include "orrery/ground/ground_link.hpp"
#include "orrery/ground/ttc_radio.hpp"
#include "orrery/obc/obc_keys.hpp"

namespace orrery {
namespace {

void read_address(const Node& node, Address& address) {
  if (const auto text = node.text()) {
    address = node.accept(Address::parse(*text)).value_or(address);
  }
}

/// Null after a mistake.
std::shared_ptr<Radio> read_radio_on_bus(const Node& node, Simulation& simulation) {
  Mapping keys(node);
  const auto bus = keys.optional("bus");
  if (!bus) {
    node.reject(
        "`ground` needs the `bus` of the flight software. If this is where the mission control "
        "system is, put it under bench.ground");
    keys.ignore_rest();
    return nullptr;
  }
  const auto id = bus.text();
  const auto telecommands = keys.required("telecommands").integer(1, UINT16_MAX);
  const auto telemetry = keys.required("telemetry").integer(1, UINT16_MAX);
  if (!id || !telecommands || !telemetry) {
    return nullptr;
  }
  const BusRadio::Ports ports{static_cast<std::uint16_t>(*telecommands),
                              static_cast<std::uint16_t>(*telemetry)};
  return bus
      .accept(Network::find(simulation, *id).and_then([&](Network* network) {
        return BusRadio::join(*network, ports);
      }))
      .value_or(nullptr);
}

}  // namespace

void read_ground(const Node& node, const Node& bench, Assembly& assembly) {
  auto& master = assembly.master;
  assembly.after_wiring.emplace_back([&assembly] { check_obc_names(assembly); });
  const auto on_bus = node ? read_radio_on_bus(node, master.simulation()) : nullptr;
  if (!bench) {
    return;
  }
  Mapping keys(bench);
  GroundLink::Addresses addresses;
  read_address(keys.optional("telecommands"), addresses.telecommands);
  read_address(keys.optional("telemetry"), addresses.telemetry);
  if (addresses.telecommands == addresses.telemetry) {
    bench.reject("telemetry would come back as telecommands; give them different ports");
  }
  const auto add_link = [&master, addresses](std::shared_ptr<Radio> radio) {
    master.live().add(std::make_unique<GroundLink>(master, std::move(radio), addresses));
  };
  if (on_bus) {
    add_link(on_bus);
  } else if (!node) {
    assembly.after_equipment.emplace_back([&master, bench, add_link] {
      if (const auto ttc = TtcEquipment::find(master.simulation())) {
        add_link(std::make_shared<TtcRadio>(**ttc));
      } else {
        bench.reject(
            ttc.error().message +
            ", or the top-level key `ground`, which names the bus of your flight software");
      }
    });
  }
}

}  // namespace orrery

#include "orrery/spacewire/module.hpp"

#include "orrery/icd/described_units.hpp"
#include "orrery/network/connectors.hpp"
#include "orrery/packets/packet_keys.hpp"
#include "orrery/spacewire/rmap_keys.hpp"
#include "orrery/spacewire/ssdtp2.hpp"
#include "orrery/spacewire/time_master.hpp"

namespace orrery {
namespace {

void read_time_master(const Node& node, Network& network) {
  const auto period = node.positive_time();
  if (period && *period < std::chrono::microseconds(10)) {
    node.reject("expected at least 10us");
  } else if (const auto end =
                 period ? node.accept(network.add_end({"time_master"})) : std::nullopt) {
    network.add_station(std::make_unique<spacewire::TimeMaster>(network, *end, *period));
  }
}

void read_bridge(BusKeys& keys, Network& network) {
  const auto bridge = read_address(keys.bench.optional("connect"));
  const auto own = read_address(keys.bench.optional("listen"));
  if (bridge && own) {
    keys.bench.node().reject("a bus has one far end; give only one of connect and listen");
  }
  network.read_bench(keys,
                     bridge ? tcp_client_connector(*bridge)
                     : own  ? tcp_server_connector(*own)
                            : nullptr,
                     spacewire::make_ssdtp2_driver(own.has_value()));
}

std::unique_ptr<Bus> read_spacewire_bus(BusKeys& keys) {
  const auto bitrate = keys.entry.optional("bitrate").integer(1'000'000, 1'000'000'000);
  // A link resets for 6.4 us, and then waits for 12.8.
  const auto reconnection = keys.entry.optional("reconnect_time").positive_time();
  auto bus = std::make_unique<SpaceWireBus>(keys, bitrate.value_or(10'000'000),
                                            reconnection.value_or(std::chrono::microseconds(20)));
  read_time_master(keys.entry.optional("time_codes"), *bus);
  read_described_units(keys, *bus);
  read_packet_database(keys, *bus);
  rmap::read_rmap(keys.entry.optional("rmap"), *bus);
  read_bridge(keys, *bus);
  return bus;
}

}  // namespace

void spacewire_module(Registry& registry) {
  registry.bus_types.push_back({"spacewire", read_spacewire_bus});
  registry.codecs.push_back(&spacewire_codec);
}

}  // namespace orrery

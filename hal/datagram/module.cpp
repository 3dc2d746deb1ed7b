#include "orrery/datagram/module.hpp"

#include "orrery/datagram/datagram_bus.hpp"
#include "orrery/datagram/udp.hpp"
#include "orrery/icd/described_units.hpp"
#include "orrery/network/connectors.hpp"
#include "orrery/packets/packet_keys.hpp"

namespace orrery {
namespace {

/// An address, or a host alone.
std::optional<Address> read_remote(const Node& node) {
  const auto text = node.text().value_or("");
  const auto host = Address::parse(text + ":1");
  return !text.empty() && host && !Address::parse(text) ? Address{host->host, 0}
                                                        : read_address(node);
}

std::unique_ptr<Bus> read_datagram_bus(BusKeys& keys) {
  using namespace std::chrono_literals;
  const auto bitrate = keys.entry.optional("bitrate").integer(1000, 100'000'000'000);
  const auto delay_key = keys.entry.optional("delay");
  auto delay = delay_key.time().value_or(100us);
  if (delay < 0s || delay > 1h) {
    delay_key.reject("expected a time from 0 to an hour");
  }
  auto bus = std::make_unique<DatagramBus>(keys, bitrate.value_or(100'000'000), delay);
  read_described_units(keys, *bus);
  read_packet_database(keys, *bus);
  const UdpEnds ends{read_address(keys.bench.optional("listen")),
                     read_remote(keys.bench.optional("connect"))};
  auto [connector, driver] = ends.local || ends.remote ? make_udp_far_end(ends) : UdpFarEnd();
  bus->read_bench(keys, std::move(connector), std::move(driver));
  return bus;
}

}  // namespace

void datagram_module(Registry& registry) {
  registry.bus_types.push_back({"datagram", read_datagram_bus});
  registry.codecs.push_back(&datagram_codec);
}

}  // namespace orrery

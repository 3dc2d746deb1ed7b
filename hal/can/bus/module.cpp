#include "orrery/can/module.hpp"

#include "orrery/can/can_bus.hpp"
#include "orrery/can/can_codec.hpp"
#include "orrery/can/slcan_driver.hpp"
#include "orrery/can/socket_can.hpp"
#include "orrery/dbc/database_keys.hpp"
#include "orrery/icd/described_units.hpp"
#include "orrery/network/connectors.hpp"
#include "orrery/packets/packet_keys.hpp"

namespace orrery {
namespace {

CanSettings read_can_settings(Mapping& entry) {
  static constexpr std::array<std::string_view, 2> orders{"id", "sent"};
  CanSettings settings;
  settings.bitrate = entry.required("bitrate").integer(1000, 1'000'000).value_or(settings.bitrate);
  const auto data_bitrate = entry.optional("data_bitrate");
  settings.data_bitrate = data_bitrate.integer(settings.bitrate, 20'000'000);
  settings.fd = entry.optional("fd").boolean();
  settings.keeps_order = entry.optional("order").choice(orders) == 1U;
  if (settings.data_bitrate && settings.fd == false) {
    data_bitrate.reject("only CAN FD has a data bit rate; leave out this key, or fd: false");
  }
  return settings;
}

void read_can_far_end(BusKeys& keys, const CanSettings& settings, CanBus& bus) {
  auto& bench = keys.bench;
  const auto baud = bench.optional("baud").integer(50, 100'000'000).value_or(LineFormat().baud);
  auto adapter = read_stream_connector(bench, {.baud = static_cast<unsigned>(baud)});
  const auto interface = bench.optional("interface");
  if (const auto name = interface.text()) {
    if (adapter) {
      interface.reject("a bus has one far end; give either an interface or an SLCAN adapter");
    } else if (name->empty() || name->size() > 15 || name->find('/') != std::string::npos) {
      interface.reject("expected a network interface, such as can0; an SLCAN adapter is a device");
    }
    const bool only_listens = bench.optional("listen_only").boolean().value_or(false);
    bus.read_bench(keys, socket_can_connector(*name, settings, only_listens), socket_can_driver());
    return;
  }
  const auto setup =
      adapter ? bench.node().accept(slcan::setup_commands(settings.bitrate, settings.data_bitrate))
              : std::nullopt;
  bus.read_bench(keys, std::move(adapter), std::make_unique<SlcanDriver>(setup.value_or("")));
}

std::unique_ptr<Bus> read_can_bus(BusKeys& keys) {
  const auto settings = read_can_settings(keys.entry);
  auto bus = std::make_unique<CanBus>(keys, settings);
  if (has_packet_database(keys.entry)) {
    read_packet_database(keys, *bus);
  } else {
    read_database(keys, *bus);
  }
  read_described_units(keys, *bus);
  read_can_far_end(keys, settings, *bus);
  return bus;
}

}  // namespace

void can_module(Registry& registry) {
  registry.bus_types.push_back({"can", read_can_bus});
  registry.codecs.push_back(&can_codec);
}

}  // namespace orrery

#include "orrery/serial/module.hpp"

#include "orrery/icd/described_units.hpp"
#include "orrery/network/stream_driver.hpp"
#include "orrery/packets/packet_keys.hpp"
#include "orrery/serial/serial_bus.hpp"

namespace orrery {
namespace {

/// The bytes go as they are.
class SerialDriver final : public StreamDriver {
 public:
  SerialDriver() : StreamDriver(SerialBus::max_piece) {}

  Outcome receive(int descriptor, Frame& frame) noexcept override {
    const auto outcome = read(descriptor);
    frame.bytes = input();
    consume(frame.bytes.size());
    return outcome;
  }

  Outcome send(int descriptor, const Frame& frame) noexcept override {
    return write(descriptor, {frame.bytes});
  }
};

LineFormat read_line_format(Mapping& entry) {
  static constexpr std::array<std::string_view, 3> parities{"none", "odd", "even"};
  const auto number = [](const Node& node, unsigned least, unsigned most, unsigned otherwise) {
    return static_cast<unsigned>(node.integer(least, most).value_or(otherwise));
  };
  return {number(entry.required("baud"), 50, 100'000'000, LineFormat().baud),
          number(entry.optional("data_bits"), 5, 8, 8),
          static_cast<LineFormat::Parity>(entry.optional("parity").choice(parities).value_or(0)),
          number(entry.optional("stop_bits"), 1, 2, 1)};
}

std::unique_ptr<Bus> read_serial_bus(BusKeys& keys) {
  static constexpr std::array<std::string_view, 3> standards{"uart", "rs422", "rs485"};
  const auto format = read_line_format(keys.entry);
  const bool is_shared = keys.entry.optional("standard").choice(standards) == 2U;
  auto bus = std::make_unique<SerialBus>(keys, format, is_shared);
  read_described_units(keys, *bus);
  read_packet_database(keys, *bus);
  bus->read_bench(keys, read_stream_connector(keys.bench, format),
                  std::make_unique<SerialDriver>());
  return bus;
}

}  // namespace

void serial_module(Registry& registry) {
  registry.bus_types.push_back({"serial", read_serial_bus});
  registry.codecs.push_back(&serial_codec);
}

}  // namespace orrery

#include "orrery/ground/bus_radio.hpp"

#include "orrery/network/frame_refused.hpp"

namespace orrery {

using mission::Direction;

Result<> BusRadio::join(GroundLink& link, Network& bus, const Carriage& carriage,
                        const CommandRoute& route) {
  auto radio = std::make_unique<BusRadio>(link, bus, carriage, route);
  // Where no address tells the two ways apart, the sides do.
  const bool needs_side =
      carriage.address(Direction::telemetry) == carriage.address(Direction::telecommand);
  return bus
      .add_end({link.model_id(), needs_side ? Side::host : Side::either,
                std::bind_front(&BusRadio::hear, radio.get())})
      .map([&](EndId end) {
        radio->end_ = end;
        link.join_radio(*radio);
        bus.add_station(std::move(radio));
      });
}

BusRadio::BusRadio(GroundLink& link, Network& bus, const Carriage& carriage,
                   const CommandRoute& route)
    : link_(link),
      bus_(bus),
      route_(route),
      telemetry_address_(carriage.address(Direction::telemetry)),
      telecommands_(bus, carriage, Direction::telecommand, *this),
      telemetry_(bus, carriage, Direction::telemetry, *this) {}

void BusRadio::attach() {
  if (route_.database) {
    decoder_.emplace(*route_.database, mission::Decoder::Options{.crc = route_.crc});
  }
}

std::string_view BusRadio::receive(std::string_view packet) noexcept {
  if (const auto sent = telecommands_.send(packet, end_); !sent) {
    warn_of_refusal(bus_, link_.model_id(), packet.size(), sent.error());
    return sent.error();
  }
  return {};
}

void BusRadio::hear(const Frame& frame) noexcept {
  if (frame.address == telemetry_address_) {
    telemetry_.hear(frame);
  }
}

}  // namespace orrery

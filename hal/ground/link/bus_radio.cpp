#include "orrery/ground/bus_radio.hpp"

#include <fmt/core.h>

namespace orrery {

Result<std::shared_ptr<Radio>> BusRadio::join(Network& network, Ports ports) {
  if (const auto type = network.kind().codec.name; type != "datagram") {
    return failure(fmt::format("the ground link needs a bus of type datagram, and {} is of type {}",
                               network.model_id(), type));
  }
  const auto radio = std::make_shared<BusRadio>(network, ports);
  return network.add_end({.name = "ground", .receive = std::bind_front(&BusRadio::hear, radio)})
      .and_then([&](EndId end) {
        radio->end_ = end;
        // An Uplink names its receiver by a service.
        return network.simulation().services.publish(
            network.model_id() + ".ground.uplink", [](void* /*unused*/) {}, nullptr, radio.get());
      })
      .map([&](ServiceId service) -> std::shared_ptr<Radio> {
        radio->service_ = service;
        return radio;
      });
}

Uplink BusRadio::uplink(pus::Bytes packet) const noexcept {
  Uplink input{service_, static_cast<std::uint32_t>(packet.size())};
  std::ranges::copy(packet, input.bytes.begin());
  return input;
}

std::string_view BusRadio::receive(pus::Bytes packet) noexcept {
  network_.send_or_warn({.address = ports_.telecommands,
                         .bytes = {reinterpret_cast<const char*>(packet.data()), packet.size()},
                         .sender = end_});
  return {};
}

/// Where one port serves both ways, a client's telecommand has the address of telemetry too.
void BusRadio::hear(const Frame& frame) const {
  const bool is_telecommand = frame.sender == static_cast<EndId>(Side::host);
  if (downlink_ && frame.address == ports_.telemetry && !is_telecommand) {
    downlink_({reinterpret_cast<const std::uint8_t*>(frame.bytes.data()), frame.bytes.size()});
  }
}

}  // namespace orrery

#pragma once

#include "orrery/ground/ground_link.hpp"
#include "orrery/mission/decoder.hpp"
#include "orrery/packets/command_route.hpp"
#include "orrery/packets/packet_channel.hpp"

namespace orrery {

/// The end `ground` of a bus, through which the ground link reaches any computer.
class BusRadio final : public Radio, public Station, private PacketChannel::Listener {
 public:
  /// For loading only. The bus keeps the radio.
  static Result<> join(GroundLink& link, Network& bus, const Carriage& carriage,
                       const CommandRoute& route);

  BusRadio(GroundLink& link, Network& bus, const Carriage& carriage, const CommandRoute& route);

  [[nodiscard]] const std::string& joined_to() const noexcept override { return bus_.model_id(); }
  [[nodiscard]] Duration transit(std::size_t size) const noexcept override {
    return telecommands_.least_transit(size);
  }
  std::string_view receive(std::string_view packet) noexcept override;

  void attach() override;
  SimTime act(SimTime now) override { return telemetry_.act(now); }
  void transfer(StateArchive& archive) override { telemetry_.transfer(archive); }

 private:
  void hear(const Frame& frame) noexcept;
  std::optional<std::size_t> measure(std::string_view bytes) noexcept override {
    return decoder_ ? decoder_->measure(bytes) : space_packet_size(bytes);
  }
  void take(std::string_view packet, SimTime departure) noexcept override {
    link_.send_down(packet, departure);
  }

  GroundLink& link_;
  Network& bus_;
  const CommandRoute& route_;
  std::optional<mission::Decoder> decoder_;  ///< Finds the packets' ends, if there is a database.
  std::optional<std::uint32_t> telemetry_address_;
  PacketChannel telecommands_;
  PacketChannel telemetry_;
  EndId end_{};
};

}  // namespace orrery

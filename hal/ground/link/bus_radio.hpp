#pragma once

#include "orrery/ground/radio.hpp"
#include "orrery/network/network.hpp"

namespace orrery {

/// The end `ground` of a datagram bus, through which the ground link reaches flight software. It is
/// there on every bench, so that a replay has it too.
class BusRadio final : public Radio, private PacketReceiver {
 public:
  struct Ports {
    std::uint16_t telecommands;
    std::uint16_t telemetry;
  };

  /// For loading only. The bus keeps the radio.
  static Result<std::shared_ptr<Radio>> join(Network& network, Ports ports);

  BusRadio(Network& network, Ports ports) : network_(network), ports_(ports) {}

  [[nodiscard]] Uplink uplink(pus::Bytes packet) const noexcept override;
  void start_downlink(Downlink downlink) override { downlink_ = std::move(downlink); }
  void stop_downlink() noexcept override { downlink_ = nullptr; }

 private:
  std::string_view receive(pus::Bytes packet) noexcept override;
  void hear(const Frame& frame) const;

  Network& network_;
  Ports ports_;
  EndId end_{};
  ServiceId service_{};
  Downlink downlink_;
};

}  // namespace orrery

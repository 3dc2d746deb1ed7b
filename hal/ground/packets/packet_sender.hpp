#pragma once

#include "orrery/mission/encoder.hpp"
#include "orrery/packets/packet_ports.hpp"

namespace orrery {

/// Finishes and sends the packets that Orrery makes for one end.
class PacketOutlet {
 public:
  PacketOutlet(Network& network, PacketChannel& channel, EndId end)
      : network_(network), channel_(channel), end_(end) {}

  /// Where the next packet is made.
  [[nodiscard]] std::span<char> room() noexcept {
    return std::span(room_).first(Carriage::max_packet);
  }

  /// It is the first `size` bytes of the room. A refusal is warned of.
  void send(std::string_view name, Attempt<std::size_t> size, mission::Finish how) noexcept;

  void transfer(StateArchive& archive) {
    archive.block(std::as_writable_bytes(std::span(sequences_)));
  }

 private:
  Network& network_;
  PacketChannel& channel_;
  EndId end_;
  std::vector<std::uint16_t> sequences_ = std::vector<std::uint16_t>(2048);  ///< By APID.
  std::vector<char> room_ = std::vector<char>(Carriage::max_packet + 2);
};

/// Fills one kind of packet from ports.
class PacketSender final : private mission::Encoder::Source {
 public:
  PacketSender(const PacketPlan& plan, const PacketKind& kind, mission::Encoder encoder,
               PacketOutlet& outlet, Network& network);

  void send() noexcept;

  [[nodiscard]] mission::ContainerId container() const noexcept { return kind_.container; }
  [[nodiscard]] std::size_t size_by_default() const noexcept { return size_by_default_; }

 private:
  std::optional<Given> value(mission::ParameterId parameter, std::size_t item) noexcept override;
  void note_misfit(mission::ParameterId parameter, std::size_t item) noexcept override;
  [[nodiscard]] const PacketPort* port_of(mission::ParameterId parameter,
                                          std::size_t item) const noexcept;

  const PacketKind& kind_;
  mission::Encoder encoder_;
  mission::Finish finish_;
  PacketOutlet& outlet_;
  Network& network_;
  std::size_t size_by_default_ = 0;
  bool has_values_ = false;  ///< The ports have none while the scenario is loading.
};

}  // namespace orrery

#pragma once

#include "orrery/packets/packet_reader.hpp"
#include "orrery/packets/packet_sender.hpp"
#include "orrery/sim/input.hpp"

namespace orrery {

/// A mission's database on a bus. It decodes the packets of both ways, sends the operator's
/// telecommands, and plays an end with the models' ports where the scenario says so.
class PacketStation final : public Station, public PacketReceiver {
 public:
  PacketStation(PacketPlan plan, Network& network);

  [[nodiscard]] const Carriage& carriage() const noexcept { return plan_.carriage; }

  void add_ends() override;
  void attach() override;
  [[nodiscard]] std::vector<PlannedFrame> planned_frames() const override;
  void declare_routes(Routes::Bus& bus) const override;
  void after_tick() override { has_begun_ = true; }
  SimTime act(SimTime now) override;
  void transfer(StateArchive& archive) override;

  std::string_view receive(std::span<const std::uint8_t> packet) noexcept override;

 private:
  /// The packets that go one way.
  struct Way final : PacketChannel::Listener {
    Way(PacketStation& owner, mission::Direction direction)
        : station(owner), reader(owner.plan_, direction, owner.network_) {}

    std::optional<std::size_t> measure(std::string_view bytes) noexcept override {
      return reader.measure(bytes);
    }
    void take(std::string_view packet, SimTime departure) noexcept override;
    void note_noise(std::string_view /*cause*/) noexcept override {
      station.noise_.add(station.network_.simulation());
    }

    PacketStation& station;
    PacketReader reader;
    std::optional<PacketOutlet> outlet{};
  };

  struct Cycle {
    PacketSender* sender;
    Duration period;
    SimTime due;
  };

  struct Reaction {
    std::vector<std::pair<SignalId, Number>> settings{};
    std::vector<ServiceId> calls{};
    std::vector<PacketSender*> replies{};
  };

  void declare_counters();
  PacketOutlet& outlet_for(mission::Direction way);
  SimTime send_scheduled(SimTime now) noexcept;
  void add_sender(const PacketPlan::Sent& sent);
  void add_reaction(const PacketPlan::Reaction& planned);
  void hear(const Frame& frame) noexcept;
  void react(std::size_t kind) noexcept;

  PacketPlan plan_;
  Network& network_;
  std::array<Way, 2> ways_;
  std::array<PacketChannel, 2> channels_;
  PacketEnds ends_{};
  mission::Direction way_of_others_ = mission::Direction::telemetry;

  std::optional<PacketPorts> ports_;
  std::optional<PacketStream> stream_;
  PacketCounters counters_;
  Counter noise_;
  std::deque<PacketSender> senders_;
  std::vector<Cycle> cycles_;
  std::map<std::size_t, Reaction> reactions_;  ///< By kind.
  std::size_t next_scheduled_ = 0;
  bool has_begun_ = false;  ///< The models have their first values.
};

}  // namespace orrery

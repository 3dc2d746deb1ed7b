#pragma once

#include "orrery/icd/deframer.hpp"
#include "orrery/mission/database.hpp"
#include "orrery/network/network.hpp"

namespace orrery {

/// How packets travel on a bus.
struct Carriage {
  static constexpr std::size_t max_packet = mission::Database::max_packet_size;

  /// By direction. Nothing if no packet goes that way; on a serial line both are 0.
  std::array<std::optional<std::uint32_t>, 2> addresses{0, 0};
  icd::Framing framing{.max_message = max_packet};
  std::size_t piece = SIZE_MAX;  ///< A frame of the bus takes no more bytes.

  [[nodiscard]] std::optional<std::uint32_t> address(mission::Direction way) const noexcept {
    return addresses.at(index_of(way));
  }

  /// Which way a frame goes: by its address, or else by its sender's side. One from a model or a
  /// computer, which has no side, goes `otherwise`. Nothing if it has no packets.
  [[nodiscard]] std::optional<mission::Direction> direction_of(
      const Frame& frame, const Network& network, mission::Direction otherwise) const noexcept;
};

/// The size of the space packet that begins with those bytes; 0 if they are too few to tell, and
/// nothing if they begin none.
std::optional<std::size_t> space_packet_size(std::string_view bytes) noexcept;

/// Reads `telemetry`, `telecommands`, `framing` and `checksum`.
Carriage read_carriage(Mapping& keys, const Network& network);

/// Whether any of those keys is there.
bool has_carriage(Mapping& keys);

/// The packets that go one way on a bus: it frames those to send, and finds those that arrive.
class PacketChannel final : private icd::Deframer::Listener {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;

    /// As Decoder::measure(), where no framing tells. By default these are space packets.
    virtual std::optional<std::size_t> measure(std::string_view bytes) noexcept {
      return space_packet_size(bytes);
    }

    /// `departure` is when its first byte was sent.
    virtual void take(std::string_view packet, SimTime departure) noexcept = 0;

    /// Bytes that were no packet, beside the warning. `cause` is a literal.
    virtual void note_noise(std::string_view /*cause*/) noexcept {}
  };

  PacketChannel(Network& network, Carriage carriage, mission::Direction way, Listener& listener);

  Attempt<> send(std::string_view packet, EndId sender) noexcept;

  /// The frame goes this way.
  void hear(const Frame& frame) noexcept;

  /// As in a Station, which calls it: a silence ends a packet that is not whole.
  SimTime act(SimTime now) noexcept;

  /// How long a packet of that size is on its way at most, and at least.
  [[nodiscard]] Duration transit(std::size_t size) const noexcept;
  [[nodiscard]] Duration least_transit(std::size_t size) const noexcept;

  void transfer(StateArchive& archive);

 private:
  [[nodiscard]] SimTime end_of_silence() const noexcept;
  void give_up() noexcept;

  Layout::Unpacked measure(std::string_view bytes) override;
  void take(std::string_view message) override;
  void drop(std::size_t bytes, std::string_view cause) override;

  Network& network_;
  Carriage carriage_;
  std::optional<std::uint32_t> address_;
  PacketChannel::Listener& listener_;
  icd::Deframer deframer_{carriage_.framing, *this};
  std::vector<char> room_;
  SimTime departure_;  ///< Of the first frame of the packet that is arriving.
  SimTime last_departure_;
  SimTime last_heard_;
  bool finds_nothing_ = false;  ///< Only within give_up().
};

}  // namespace orrery

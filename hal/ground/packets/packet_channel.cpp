#include "orrery/packets/packet_channel.hpp"

#include <fmt/core.h>

#include "orrery/icd/description.hpp"
#include "orrery/mission/survey.hpp"

namespace orrery {
namespace {

using mission::Direction;
using FramingKind = icd::Framing::Kind;

constexpr std::size_t classic_can_frame = 8;
constexpr std::size_t longest_serial_piece = 256;

constexpr WarningKind no_packet{"bad_frame", [](std::string_view bus, const Evidence& evidence) {
                                  return fmt::format("{} bytes on {} were no packet: {}",
                                                     evidence.integers[0], bus, evidence.words[0]);
                                }};

}  // namespace

std::optional<Direction> Carriage::direction_of(const Frame& frame, const Network& network,
                                                Direction otherwise) const noexcept {
  const bool can_be_telemetry = address(Direction::telemetry) == frame.address;
  const bool can_be_telecommand = address(Direction::telecommand) == frame.address;
  if (can_be_telemetry != can_be_telecommand) {
    return can_be_telemetry ? Direction::telemetry : Direction::telecommand;
  }
  if (!can_be_telemetry) {
    return std::nullopt;
  }
  const auto side = network.end(frame.sender).side;
  return side == Side::host   ? Direction::telecommand
         : side == Side::unit ? Direction::telemetry
                              : otherwise;
}

bool has_carriage(Mapping& keys) {
  return std::ranges::any_of(
      std::array{"telemetry", "telecommands", "framing", "checksum"},
      [&](const char* key) { return static_cast<bool>(keys.optional(key)); });
}

Carriage read_carriage(Mapping& keys, const Network& network) {
  Carriage carriage;
  const auto& kind = network.kind();
  if (kind.has_frames) {
    const auto read_address = [&](std::string_view name) -> std::optional<std::uint32_t> {
      const auto key = keys.optional(name);
      const auto address = key.integer(0, UINT32_MAX);
      if (const auto fits =
              address ? network.check(static_cast<std::uint32_t>(*address), 1) : Attempt<>();
          !fits) {
        key.reject(fits.error());
      }
      return address ? std::optional(static_cast<std::uint32_t>(*address)) : std::nullopt;
    };
    carriage.addresses = {read_address("telemetry"), read_address("telecommands")};
    const auto [down, up] = carriage.addresses;
    if (!down && !up) {
      keys.node().reject_unless_mistaken(
          "give `telemetry` and `telecommands`: the port, id or address that each has on the bus");
    } else if (down == up && !kind.has_sides) {
      keys.node().reject("on this bus, telemetry and telecommands need different ids");
    }
  }
  // Frames that cannot hold a packet carry its bytes one after the other, as a serial line does.
  const bool is_stream = !kind.has_frames || kind.is_shared;
  carriage.piece = kind.has_frames && is_stream ? classic_can_frame : carriage.piece;
  char separator = 0;
  auto& framing = carriage.framing;
  framing = icd::read_framing(keys, std::endian::big, true, separator).value_or(framing);
  framing.kind =
      is_stream && framing.kind == FramingKind::packet ? FramingKind::fixed : framing.kind;
  framing.max_message = framing.max_message > 0 ? framing.max_message : Carriage::max_packet;
  return carriage;
}

std::optional<std::size_t> space_packet_size(std::string_view bytes) noexcept {
  if (!bytes.empty() && mission::space_packet::version.get(bytes) != 0) {
    return std::nullopt;
  }
  return mission::space_packet::stated_size(bytes);
}

PacketChannel::PacketChannel(Network& network, Carriage carriage, Direction way,
                             PacketChannel::Listener& listener)
    : network_(network),
      carriage_(std::move(carriage)),
      address_(carriage_.address(way)),
      listener_(listener),
      room_(2 * carriage_.framing.most_size(carriage_.framing.max_message)) {}

Attempt<> PacketChannel::send(std::string_view packet, EndId sender) noexcept {
  const auto& framing = carriage_.framing;
  if (!address_) {
    return refusal("the scenario gives no address for packets that go this way");
  }
  if (packet.size() > framing.max_message || 8 * packet.size() < framing.length.start) {
    return refusal("its framing cannot hold a packet of that size");
  }
  auto rest = framing.wrap(packet, room_);
  if (framing.has_early_end(rest)) {
    return refusal("it holds the bytes that end a frame; choose a framing that allows that");
  }
  Attempt<> sent;
  for (; sent && !rest.empty(); rest.remove_prefix(std::min(rest.size(), carriage_.piece))) {
    sent = network_.send(
        {.address = *address_, .bytes = rest.substr(0, carriage_.piece), .sender = sender});
  }
  return sent;
}

void PacketChannel::hear(const Frame& frame) noexcept {
  const auto& framing = carriage_.framing;
  const auto began = network_.now() - network_.line_time(frame.address, frame.bytes.size());
  if (frame.has(frame_flag::after_gap) ||
      (framing.has_gaps() && began - last_heard_ > framing.gap)) {
    give_up();
  }
  if (frame.has(frame_flag::after_gap) && framing.is_unguarded()) {
    deframer_.skip_a_frame();
  }
  departure_ = deframer_.empty() ? frame.departure : departure_;
  last_departure_ = frame.departure;
  last_heard_ = network_.now();
  deframer_.feed(frame.bytes);
  if (const auto end = end_of_silence(); end != never) {
    network_.wake(end);
  }
}

SimTime PacketChannel::act(SimTime now) noexcept {
  if (end_of_silence() <= now) {
    give_up();
  }
  return end_of_silence();
}

/// A frame is heard only when it has ended, so the next one may be on the line already.
SimTime PacketChannel::end_of_silence() const noexcept {
  if (deframer_.empty() || !carriage_.framing.has_gaps()) {
    return never;
  }
  const auto next =
      network_.line_time(address_.value_or(0), std::min(carriage_.piece, longest_serial_piece));
  return after(last_heard_, carriage_.framing.gap + next);
}

/// With nothing to mark or guard a packet, any bytes inside half of one could pass for another.
void PacketChannel::give_up() noexcept {
  finds_nothing_ = carriage_.framing.overhead() == 0;
  deframer_.flush();
  finds_nothing_ = false;
}

Duration PacketChannel::transit(std::size_t size) const noexcept {
  const auto framed = carriage_.framing.most_size(size);
  const auto piece = std::clamp<std::size_t>(framed, 1, carriage_.piece);
  const auto pieces = static_cast<std::int64_t>((framed + piece - 1) / piece);
  return network_.latency() + pieces * network_.line_time(address_.value_or(0), piece);
}

Duration PacketChannel::least_transit(std::size_t size) const noexcept {
  auto time = network_.latency();
  for (auto left = size + carriage_.framing.overhead(); left > 0;) {
    const auto piece = std::min(left, carriage_.piece);
    time += network_.line_times({Side::host, {}, address_.value_or(0), piece}).least;
    left -= piece;
  }
  return time;
}

void PacketChannel::transfer(StateArchive& archive) {
  deframer_.transfer(archive);
  archive(departure_, last_departure_, last_heard_);
}

Layout::Unpacked PacketChannel::measure(std::string_view bytes) {
  using enum Layout::Unpacked::Outcome;
  const auto size = finds_nothing_ ? std::optional<std::size_t>(0) : listener_.measure(bytes);
  if (!size || *size > carriage_.framing.max_message) {
    return {other, 0};
  }
  return {*size > 0 ? whole : too_short, *size};
}

void PacketChannel::take(std::string_view message) {
  listener_.take(message, std::exchange(departure_, last_departure_));
}

void PacketChannel::drop(std::size_t bytes, std::string_view cause) {
  network_.simulation().notices.warn(
      no_packet, network_.model_id(),
      {.words = {cause}, .integers = {static_cast<std::int64_t>(bytes)}});
  listener_.note_noise(cause);
}

}  // namespace orrery

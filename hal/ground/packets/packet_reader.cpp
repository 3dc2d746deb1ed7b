#include "orrery/packets/packet_reader.hpp"

#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

/// The integers are the packet's size and the size that its container has; the words are the
/// container's name and the cause.
std::string explain_packet(std::string_view bus, const Evidence& evidence) {
  const auto [name, cause] = evidence.words;
  const auto packet = fmt::format("a packet of {} bytes on {}", evidence.integers[0], bus);
  switch (static_cast<mission::Outcome>(evidence.integers[2])) {
    case mission::Outcome::too_long:
      return fmt::format("{} is longer than {}, which has {}; its values were used", packet,
                         printable(name), evidence.integers[1]);
    case mission::Outcome::too_short:
      return fmt::format("{} is too short{}{}; its values were not used", packet,
                         name.empty() ? "" : " for ", printable(name));
    case mission::Outcome::bad_crc:
      return packet + " has a wrong CRC; its values were not used";
    case mission::Outcome::unsupported:
      return fmt::format("{} cannot be decoded: {}", packet, cause);
    default:
      return fmt::format("the database does not describe {}, which begins with {:0{}x}", packet,
                         static_cast<std::uint64_t>(evidence.integers[3]),
                         2 * std::min<std::int64_t>(evidence.integers[0], sizeof(Word)));
  }
}

/// By outcome.
constexpr std::array<WarningKind, mission::outcome_names.size()> packet_warnings{{
    {},
    {"long_packet", explain_packet},
    {"short_packet", explain_packet},
    {"unknown_packet", explain_packet},
    {"bad_crc", explain_packet},
    {"unsupported_packet", explain_packet},
}};

constexpr WarningKind beyond_int{
    "saturated", [](std::string_view name, const Evidence& evidence) {
      return fmt::format("a packet carried {}, and {} ends at 2^63 - 1, so it has no value",
                         static_cast<std::uint64_t>(evidence.integers[0]), name);
    }};

constexpr WarningKind out_of_limits{
    "out_of_limits", [](std::string_view name, const Evidence& evidence) {
      const auto [value, low, high] = evidence.numbers;
      return fmt::format("{} is {}, {} its {} limits of {} to {}", name, format_real(value),
                         evidence.words[0], mission::limit_severity_names.at(evidence.integers[0]),
                         format_real(low), format_real(high));
    }};

}  // namespace

PacketReader::PacketReader(const PacketPlan& plan, mission::Direction way, Network& network)
    : database_(*plan.database),
      way_(way),
      decoder_(database_,
               {way, way == mission::Direction::telemetry ? plan.root : std::nullopt, plan.crc}),
      network_(network) {}

std::optional<std::size_t> PacketReader::read(std::string_view packet, const PacketPorts& ports,
                                              PacketStream& stream,
                                              PacketCounters& counters) noexcept {
  auto& simulation = network_.simulation();
  const auto decoded = decoder_.decode(packet);
  const auto kind = decoded.container ? ports.find(*decoded.container) : std::nullopt;
  const bool is_used = kind && decoded.is_usable();
  const auto outcome = decoded.is_usable() && !kind ? mission::Outcome::unknown : decoded.outcome;
  counters.at(index_of(outcome)).add(simulation);
  if (outcome != mission::Outcome::whole) {
    const auto width = static_cast<unsigned>(8 * std::min(packet.size(), sizeof(Word)));
    simulation.notices.warn(
        packet_warnings.at(index_of(outcome)), network_.model_id(),
        {.words = {kind ? std::string_view(ports.kinds()[*kind].name) : "",
                   decoded.flaw != nullptr ? std::string_view(decoded.flaw->message) : ""},
         .integers = {std::ssize(packet), static_cast<std::int64_t>(decoded.bits + 7) / 8,
                      static_cast<std::int64_t>(outcome),
                      width > 0 ? static_cast<std::int64_t>(BitField{0, width}.get(packet)) : 0}});
  }

  stream.begin_record(way_, outcome, kind);
  bool is_out_of_limits = false;
  is_value_missing_ = false;
  ++packets_;
  for (const auto& reading : decoded.readings.first(is_used ? decoded.readings.size() : 0)) {
    const auto& quantities = ports.kinds()[*kind].quantities;
    if (const auto found = quantities.find(reading.parameter); found != quantities.end()) {
      deliver(reading, *found->second, stream);
      is_out_of_limits = check_limits(reading, *found->second) || is_out_of_limits;
    }
  }
  stream.end_record(network_.now(), packet, is_out_of_limits || is_value_missing_);
  return is_used ? kind : std::nullopt;
}

/// A label stands for the raw value. Where there is no valid value, a float is not a number.
/// An integer beyond 2^63 has none, since the nearest would pass for any other.
std::optional<Number> PacketReader::value_of(const mission::Reading& reading,
                                             ValueType type) const noexcept {
  const auto value = decoder_.value_of(reading);
  if (type == ValueType::real) {
    return value.value_or(std::nan(""));
  }
  if (!value) {
    return std::nullopt;
  }
  const auto raw = decoder_.raw_of(reading);
  return integer_of(raw).fits ? std::optional(raw) : std::nullopt;
}

void PacketReader::deliver(const mission::Reading& reading, PacketQuantity& quantity,
                           PacketStream& stream) noexcept {
  quantity.seen = std::exchange(quantity.packet, packets_) == packets_ ? quantity.seen + 1 : 0;
  const bool is_text = quantity.type == ValueType::text;
  const auto value = is_text ? std::nullopt : value_of(reading, quantity.type);
  if (quantity.seen < quantity.items.size()) {
    const auto& [port, raw] = quantity.items[quantity.seen];
    if (is_text) {
      const FixedText text(decoder_.bytes_of(reading));
      network_.signals().deliver(port.signal, text);
      stream.add_value(port.column, text.view());
    } else if (value) {
      deliver(port, *value, stream);
    } else {
      withdraw(port, reading);
    }
    if (raw) {
      deliver(*raw, decoder_.raw_of(reading), stream);
    }
  } else if (!quantity.items.empty()) {
    return;
  } else if (is_text) {
    stream.add_value(quantity.column, decoder_.bytes_of(reading));
  } else if (!value) {
    stream.drop_items();
  } else {
    stream.add_value(quantity.column, quantity.type == ValueType::real
                                          ? std::bit_cast<Word>(real_of(*value))
                                          : static_cast<Word>(integer_of(*value).value));
  }
}

void PacketReader::deliver(const PacketPort& port, const Number& value,
                           PacketStream& stream) noexcept {
  auto& signals = network_.signals();
  signals.deliver(port.signal, value);
  if (stream.has_listeners()) {
    const auto& slots = network_.simulation().parameters.slots();
    stream.add_value(port.column,
                     slots.words()[slots[index_of(signals.copy_of(port.signal))].offset]);
  }
}

/// The port keeps its number, and counts as never written. So no check passes on it.
void PacketReader::withdraw(const PacketPort& port, const mission::Reading& reading) noexcept {
  auto& simulation = network_.simulation();
  const auto id = network_.signals().copy_of(port.signal);
  simulation.parameters.write(id, simulation.parameters.read(id).value, SlotTable::unwritten);
  is_value_missing_ = true;
  if (decoder_.value_of(reading)) {
    simulation.notices.warn(beyond_int, simulation.parameters.slots()[index_of(id)].port.name,
                            {.integers = {static_cast<std::int64_t>(reading.raw)}});
  }
}

/// Whether it is beyond them.
bool PacketReader::check_limits(const mission::Reading& reading,
                                const PacketQuantity& quantity) noexcept {
  const auto* limit =
      database_[reading.parameter].limits.empty() ? nullptr : decoder_.broken_limit(reading);
  if (limit != nullptr) {
    const auto value =
        limit->is_raw ? decoder_.raw_of(reading) : *value_of(reading, ValueType::real);
    network_.simulation().notices.warn(
        out_of_limits, quantity.name,
        {.numbers = {real_of(value), limit->range.low, limit->range.high},
         .words = {limit->is_inverted ? "within" : "outside"},
         .integers = {static_cast<std::int64_t>(limit->severity)}});
  }
  return limit != nullptr;
}

}  // namespace orrery

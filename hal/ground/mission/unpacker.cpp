#include "orrery/mission/unpacker.hpp"

#include <fmt/core.h>

#include "orrery/mission/charset.hpp"
#include "orrery/mission/survey.hpp"

namespace orrery::mission {
namespace {

/// The bytes of a packet from `start` to `end`. Bits that do not fill one go into the first.
std::string_view bytes_between(std::string_view packet, std::size_t start, std::size_t end,
                               std::span<char> room) noexcept {
  if (start % 8 == 0 && end % 8 == 0) {
    return packet.substr(start / 8, (end - start) / 8);
  }
  std::size_t size = 0;
  while (start < end) {
    const BitField place{start, static_cast<unsigned>((end - start - 1) % 8 + 1)};
    room[size++] = static_cast<char>(place.get(packet));
    start = place.end();
  }
  return {room.data(), size};
}

}  // namespace

Unpacker::Unpacker(const Database& described, const Decoder::Options& options)
    : Walk(described),
      tree(described, options, plan),
      readings_(tree.most_values()),
      too_many_{{described.name}, fmt::format("the packet has more than {} values", max_values)} {
  plan.find_runs();
  plan.values().reserve(plan.values().watched().empty() ? 0 : tree.most_values());
  if (std::ranges::any_of(described.parameters, has_bytes)) {
    shifted_.resize(Database::max_packet_size);
    converted_.resize(2 * Database::max_packet_size);
  }
}

bool Unpacker::take(ParameterId id) noexcept {
  const auto& parameter = database[id];
  const auto bits = has_bytes(parameter) ? bits_of(parameter) : parameter.encoding.width;
  const auto start = bits ? claim(*bits) : std::nullopt;
  if (!start) {
    return false;
  }
  if (reading_count_ == readings_.size()) {
    return fail(too_many_);
  }
  auto& reading = readings_[reading_count_];
  reading = {.parameter = id,
             .start = static_cast<std::uint32_t>(*start),
             .raw = static_cast<std::uint64_t>(*bits),
             .form = Reading::form_of(parameter)};
  auto& values = plan.values();
  const auto slot = values.slot_of(id);
  if (!has_bytes(parameter)) {
    reading.raw = BitField{*start, parameter.encoding.width, parameter.order}.get(packet);
    const auto context = parameter.contexts.empty() ? 0 : values.context_of(parameter);
    reading.context = repeats > 0 ? context + 1 : 0;
    if (slot != Values::Slot::none) {
      values.set(slot, reading.raw, context);
    }
  } else if (slot != Values::Slot::none || parameter.extent.prefix_bits > 0) {
    const auto content = content_of(reading);
    if (!content) {
      halt = Halt::out_of_bits;
      return false;
    }
    if (!spend(reading.raw / 8)) {
      return false;
    }
    if (slot != Values::Slot::none) {
      values.set(slot, Values::digest_of(*content));
    }
  }
  ++reading_count_;
  return true;
}

/// All that a text or a blob at the cursor takes. That is more than there is if its end is missing.
std::optional<std::int64_t> Unpacker::bits_of(const Parameter& parameter) noexcept {
  const auto& extent = parameter.extent;
  if (extent.bits) {
    return amount_of(*extent.bits);
  }
  if (!claim(0)) {
    return std::nullopt;
  }
  const auto start = static_cast<std::size_t>(cursor.next);
  const auto left = limit - cursor.next - (cursor.before_tail < 0 ? cursor.tail : 0);
  if (extent.prefix_bits > 0) {
    const BitField prefix{start, extent.prefix_bits, parameter.order};
    const auto length = prefix.width <= left ? prefix.get(packet) : 0;
    return prefix.width + 8 * static_cast<std::int64_t>(std::min<std::uint64_t>(length, INT32_MAX));
  }
  if (extent.terminator.empty()) {
    return left / 8 * 8;
  }
  const auto size = static_cast<std::size_t>(left / 8);
  const auto at =
      find_terminator(bytes_between(packet, start, start + 8 * size, shifted_), extent.terminator);
  if (!spend(start % 8 == 0 ? at.value_or(size) : size)) {
    return std::nullopt;
  }
  return 8 * (at.value_or(size) + extent.terminator.size());
}

std::optional<std::string_view> Unpacker::content_of(const Reading& reading) noexcept {
  const auto& parameter = database[reading.parameter];
  const auto& extent = parameter.extent;
  const auto end = reading.start + reading.raw;
  if (extent.prefix_bits > 0) {
    const BitField prefix{reading.start, extent.prefix_bits, parameter.order};
    if (prefix.end() > end || prefix.get(packet) > (end - prefix.end()) / 8) {
      return std::nullopt;
    }
    return from_charset(
        parameter.charset,
        bytes_between(packet, prefix.end(), prefix.end() + 8 * prefix.get(packet), shifted_),
        converted_);
  }
  const auto bytes = bytes_between(packet, reading.start, end, shifted_);
  if (const auto at = find_terminator(bytes, extent.terminator)) {
    return from_charset(parameter.charset, bytes.substr(0, *at), converted_);
  }
  const auto text = from_charset(parameter.charset, bytes, converted_);
  return parameter.kind == Parameter::Kind::text ? text.substr(0, text.find_last_not_of('\0') + 1)
                                                 : bytes;
}

bool Unpacker::take(const Entry::Constant& constant) noexcept {
  const auto start =
      claim(static_cast<std::int64_t>(std::min<std::size_t>(constant.bits, INT32_MAX)));
  if (!start || !spend(constant.bits / 8)) {
    return false;
  }
  halt = Halt::other_packet;
  evidence += repeats == 0 ? 1 : 0;
  return for_each_byte(constant, *start, [this](const BitField& place, std::uint64_t bits) {
    return ((place.get(packet) ^ bits) & ~bits_of_link(place)) == 0;
  });
}

/// Those bits of a byte's place that finish() fills in.
std::uint64_t Unpacker::bits_of_link(const BitField& place) const noexcept {
  const auto from = [&](std::size_t start) {
    return place.mask() >> (std::clamp(start, place.start, place.end()) - place.start);
  };
  const auto header = from(space_packet::sequence.start) & ~from(space_packet::length.end());
  return (node_->is_space_packet ? header : 0) |
         (node_->crc == PacketCrc::last_field && packet.size() >= 2 ? from(8 * packet.size() - 16)
                                                                    : 0);
}

}  // namespace orrery::mission

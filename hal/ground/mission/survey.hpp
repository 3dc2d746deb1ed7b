#pragma once

#include <map>

#include "orrery/layout/bit_field.hpp"
#include "orrery/mission/database.hpp"

// Where the entries of a container lie, as far as that does not depend on a packet.
namespace orrery::mission {

/// In a CCSDS space packet's header (CCSDS 133.0-B).
namespace space_packet {
inline constexpr BitField version{0, 3};
inline constexpr BitField apid{5, 11};
inline constexpr BitField flags{16, 2};
inline constexpr std::uint64_t unsegmented = 3;  ///< The flags of a packet that stands alone.
inline constexpr BitField sequence{18, 14};
inline constexpr BitField length{32, 16};  ///< The bytes after the header, less one.
inline constexpr std::size_t header_size = 6;

/// Zero without a whole header.
inline std::size_t stated_size(std::string_view bytes) noexcept {
  return bytes.size() < header_size
             ? 0
             : header_size + 1 + load<std::uint16_t, std::endian::big>(bytes, length.start / 8);
}
}  // namespace space_packet

/// The topmost base comes first, and the container itself last.
std::vector<ContainerId> lineage_of(const Database& database, ContainerId container);

/// It comes after all other entries of the packet, also after those of derived containers.
inline bool closes_packet(const Entry& entry) noexcept {
  return entry.origin == Entry::Origin::packet_end && entry.offset.constant == 0 &&
         !entry.offset.value;
}

/// An entry that has no parts: a parameter, a constant or a mistake.
struct Spot {
  [[nodiscard]] const ParameterId* parameter() const noexcept {
    return std::get_if<ParameterId>(&entry->what);
  }
  [[nodiscard]] bool is_at(const BitField& place) const noexcept {
    return start == place.start && bits == place.width;
  }

  const Entry* entry = nullptr;
  std::optional<std::size_t> start{};
  std::optional<std::size_t> bits{};
  std::size_t times = 1;                ///< The product of the constant counts around it.
  std::vector<const Amount*> counts{};  ///< Those that are not constant.
  bool is_list = false;
  bool is_optional = false;
  bool is_from_end = false;
};

/// In order, from the topmost base on. It looks at no more than `most` entries.
std::vector<Spot> spots_of(const Database& database, ContainerId container,
                           std::size_t most = SIZE_MAX);

/// Enough entries to find a space packet's header among.
inline constexpr std::size_t header_entries = 64;

/// In a space packet: whether it is the length, or ends with the sequence count.
inline bool is_filled_by_link(const Spot& spot) noexcept {
  constexpr BitField flags_and_sequence{space_packet::flags.start, 16};
  return spot.is_at(space_packet::sequence) || spot.is_at(flags_and_sequence) ||
         spot.is_at(space_packet::length);
}

/// The 16 bits at the packet's end, or null if its last field is something else.
const Spot* crc_among(const std::vector<Spot>& spots);

/// Gives `visit` the place and the value of each byte of it, while that returns true.
bool for_each_byte(const Entry::Constant& constant, std::size_t start, auto visit) noexcept {
  auto byte = constant.bytes.rbegin();
  for (auto left = constant.bits; left > 0;) {
    const auto width = static_cast<unsigned>(std::min<std::size_t>(left, 8));
    left -= width;
    const BitField place{start + left, width};
    if (!visit(place, byte == constant.bytes.rend()
                          ? 0
                          : static_cast<std::uint8_t>(*byte++) & place.mask())) {
      return false;
    }
  }
  return true;
}

struct FixedValue {
  const Datum* value;
  bool is_raw;
};

/// What the criteria of a container and its bases fix. That includes a parameter which shares its
/// bits with a hidden one.
std::map<ParameterId, FixedValue> fixed_values_of(const Database& database, ContainerId container,
                                                  const std::vector<Spot>& spots);

/// Gives `visit` each comparison with a given value that must be equal for the criteria to hold.
/// Returns whether they say no more than that.
bool for_each_equality(const Criteria& criteria, const auto& visit) {
  if (criteria.is_any && criteria.comparisons.size() + criteria.parts.size() > 1) {
    return false;
  }
  bool is_all = true;
  for (const auto& comparison : criteria.comparisons) {
    const auto* value = std::get_if<Datum>(&comparison.right);
    if (value != nullptr && comparison.relation == Comparison::Operator::equal) {
      visit(comparison.left, *value);
    } else {
      is_all = false;
    }
  }
  for (const auto& part : criteria.parts) {
    is_all = for_each_equality(part, visit) && is_all;
  }
  return is_all;
}

}  // namespace orrery::mission

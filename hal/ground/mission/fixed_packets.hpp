#pragma once

#include "orrery/core/crc.hpp"
#include "orrery/mission/unpacker.hpp"

namespace orrery::mission {

/// Most packets always have the same layout, and some bits near their start tell them from all
/// others. For these, what a search would find is worked out once.
class FixedPackets {
 public:
  /// Leaves the unpacker's values as they were.
  explicit FixedPackets(Unpacker& unpacker);

  /// Returns whether it is one of them, and whole. Otherwise nothing is changed.
  [[gnu::always_inline]] bool decode(std::string_view packet, Values& values,
                                     Decoded& decoded) noexcept {
    Head head{};
    if (packet.size() >= sizeof head) {
      std::memcpy(&head, packet.data(), sizeof head);
    } else {
      std::ranges::copy(packet, reinterpret_cast<char*>(&head));
    }
    for (auto& [mask, kinds] : groups_) {
      const auto bits = masked(head, mask);
      const auto kind = std::ranges::lower_bound(kinds, hash_of(bits), {}, &Kind::hash);
      if (kind != kinds.end() && are_same(kind->bits, bits)) {
        return unpack(*kind, packet, values, decoded);
      }
    }
    return false;
  }

 private:
  using Head = std::array<std::uint64_t, 4>;  ///< A packet's first bytes.

  /// What a container's packets are sure to have.
  struct Pattern {
    Head mask{};
    Head bits{};
    bool is_exact = true;  ///< Each packet that has it meets all criteria.
  };

  /// Readings that follow each other, with no text or blob among them.
  struct Numbers {
    std::size_t first;
    BitLanes lanes;
  };

  struct Kind {
    std::uint64_t hash;
    Head bits;
    const Node* node;
    std::size_t size;
    std::size_t used_bits;
    std::vector<Reading> readings;
    std::vector<Numbers> numbers{};
    std::vector<Run::Watched> watched{};
  };

  struct Group {
    Head mask;
    std::vector<Kind> kinds{};
  };

  /// The bits of each container's pattern, by its mask.
  using Patterns = std::map<Head, std::vector<Head>>;

  static constexpr std::size_t max_masks = 64;
  static constexpr std::size_t max_readings = 500'000;

  static Head masked(const Head& head, const Head& mask) noexcept {
    return {head[0] & mask[0], head[1] & mask[1], head[2] & mask[2], head[3] & mask[3]};
  }

  /// An array's == calls memcmp(), which takes a quarter of a packet's time.
  static bool are_same(const Head& a, const Head& b) noexcept {
    return ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3])) == 0;
  }

  static std::uint64_t hash_of(const Head& bits) noexcept {
    constexpr std::uint64_t odd = 0x9E37'79B9'7F4A'7C15;
    return bits[0] + odd * bits[1] + odd * odd * bits[2] + odd * odd * odd * bits[3];
  }

  [[gnu::always_inline]] static bool unpack(Kind& kind, std::string_view packet, Values& values,
                                            Decoded& decoded) noexcept {
    if (packet.size() != kind.size ||
        (kind.node->is_space_packet && space_packet::stated_size(packet) != kind.size) ||
        (kind.node->crc != PacketCrc::none && crc16_ccitt.of(packet) != 0)) {
      return false;
    }
    for (const auto& [first, lanes] : kind.numbers) {
      lanes.unpack(packet,
                   [to = &kind.readings[first]](std::uint64_t raw) mutable { to++->raw = raw; });
    }
    for (const auto& [index, slot] : kind.watched) {
      values.set_for_good(slot, kind.readings[index].raw);
    }
    decoded = {Outcome::whole, kind.node->id, kind.readings, kind.used_bits};
    return true;
  }

  void explore(Unpacker& unpacker, const Node& node, Pattern pattern, bool is_base_fixed,
               Patterns& patterns);
  static void narrow(Pattern& pattern, const Unpacker& unpacker, const Node& node);
  void add(const Unpacker& unpacker, const Node& node, const Pattern& pattern);
  static void drop_ambiguous(Group& group, const Patterns& patterns);

  std::vector<Group> groups_;
  std::size_t reading_count_ = 0;
};

}  // namespace orrery::mission

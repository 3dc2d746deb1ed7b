#pragma once

#include <map>

#include "orrery/mission/decoder.hpp"
#include "orrery/mission/plan.hpp"

namespace orrery::mission {

struct Node;

/// Containers with the same base. Those whose criteria ask for the same parameters to have certain
/// values, or that have constants in the same places, are found by these, so that their number does
/// not matter.
class Siblings {
 public:
  /// Returns whether the node's criteria are sure to hold whenever it is visited.
  bool add(const Node& node, const Database& database, Values& values);
  /// One that is always visited.
  void add(const Node& node) { others_.push_back(&node); }
  void sort();

  [[nodiscard]] std::vector<const Node*> all() const;

  /// Gives `visit` those that can apply. `before` undoes what a visit has done to the values.
  [[gnu::always_inline]] void for_each(const Values& values, std::string_view packet, auto before,
                                       auto visit) const noexcept {
    for (const auto& index : indices_) {
      before();
      if (const auto key = index.key_in(values)) {
        // A packet that ends before the constants may be a short one of any of them.
        const bool is_whole = packet.size() >= index.constants.least_size;
        const Key first{*key, is_whole ? index.constants.bits_in(packet) : 0};
        const Key last{*key, is_whole ? first.second : UINT64_MAX};
        for (auto row = std::ranges::lower_bound(index.rows, first, {}, &Row::key);
             row != index.rows.end() && row->key <= last; ++row) {
          visit(*row->node);
        }
      }
    }
    for (const auto* node : others_) {
      visit(*node);
    }
  }

 private:
  struct Part {
    Values::Slot slot;
    unsigned width;

    bool operator==(const Part&) const = default;
  };

  struct Constants {
    /// Side by side.
    [[nodiscard]] std::uint64_t bits_in(std::string_view packet) const noexcept {
      std::uint64_t bits = 0;
      for (const auto& [start, width] : places) {
        bits = bits << width | BitField{start, width}.get(packet);
      }
      return bits;
    }

    bool operator==(const Constants&) const = default;

    std::vector<std::pair<std::size_t, unsigned>> places{};
    std::size_t least_size = 0;  ///< Of a packet that has them all, before any CRC.
  };

  /// The bits of the parts, and those of the constants.
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  struct Row {
    Key key;
    const Node* node;
  };

  /// A key is the bits of its parts, side by side.
  struct Index {
    [[nodiscard]] std::optional<std::uint64_t> key_in(const Values& values) const noexcept {
      std::uint64_t key = 0;
      for (const auto& [slot, width] : parts) {
        const auto bits = values.bits_of(slot);
        if (!bits) {
          return std::nullopt;
        }
        key = key << width | *bits;
      }
      return key;
    }

    std::vector<Part> parts;
    Constants constants;
    std::vector<Row> rows{};
  };

  static constexpr std::size_t max_indices = 256;

  /// Up to 64 bits of its own that every such packet has in one place.
  static std::pair<Constants, std::uint64_t> constants_of(const Node& node,
                                                          const Database& database);

  std::vector<Index> indices_;
  std::vector<const Node*> others_;
};

/// A container, as a decoder needs it.
struct Node {
  ContainerId id;
  const Node* base = nullptr;
  const Block* block = nullptr;
  const Criteria* unchecked = nullptr;  ///< Its criteria, unless its index has seen to them.
  const Mistake* flaw = nullptr;
  std::size_t comparisons = 0;
  std::size_t most_values = 0;  ///< With its bases.
  PacketCrc crc = PacketCrc::none;
  bool is_packet = false;
  bool is_space_packet = false;
  bool is_forced = false;    ///< It is the root that was asked for, or a base of that.
  bool is_blind = false;     ///< A root without derived containers, that any bytes would fit.
  bool has_closing = false;  ///< It or a base has closing steps.
  Siblings children{};
};

/// The containers that a packet can be, from their topmost bases down.
class ContainerTree {
 public:
  ContainerTree(const Database& database, const Decoder::Options& options, Plan& plan);

  [[nodiscard]] const Siblings& roots() const noexcept { return roots_; }
  [[nodiscard]] bool has_many_roots() const noexcept { return sound_roots_ > 1; }
  [[nodiscard]] std::size_t most_values() const noexcept { return most_values_; }

 private:
  void find_bases_of_space_packets();

  std::map<ContainerId, Node> nodes_;
  Siblings roots_;
  std::size_t sound_roots_ = 0;
  std::size_t most_values_ = 0;
};

}  // namespace orrery::mission

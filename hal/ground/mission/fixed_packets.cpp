#include "orrery/mission/fixed_packets.hpp"

namespace orrery::mission {

FixedPackets::FixedPackets(Unpacker& unpacker) {
  const std::string zeros(Database::max_packet_size, '\0');
  Patterns patterns;
  unpacker.begin(zeros);
  for (const auto* root : unpacker.tree.roots().all()) {
    // One that is blind is not tried once another has met its criteria.
    if (!root->is_blind) {
      explore(unpacker, *root, {}, true, patterns);
    }
  }
  unpacker.begin({});
  if (patterns.size() > max_masks) {
    groups_.clear();
  }
  for (auto& group : groups_) {
    drop_ambiguous(group, patterns);
    std::ranges::sort(group.kinds, {}, &Kind::hash);
  }
}

/// If its base has a fixed layout, the unpacker has read that.
void FixedPackets::explore(Unpacker& unpacker, const Node& node, Pattern pattern,
                           bool is_base_fixed, Patterns& patterns) {
  const auto fork = unpacker.mark();
  if (is_base_fixed) {
    narrow(pattern, unpacker, node);
  }
  patterns[pattern.mask].push_back(pattern.bits);
  const bool is_fixed =
      is_base_fixed && node.flaw == nullptr && node.block->is_fixed && unpacker.read(node);
  if (is_fixed && node.is_packet && pattern.is_exact && pattern.mask != Head{}) {
    add(unpacker, node, pattern);
  }
  for (const auto* child : node.children.all()) {
    explore(unpacker, *child, pattern, is_fixed, patterns);
  }
  unpacker.go_back(fork);
}

void FixedPackets::narrow(Pattern& pattern, const Unpacker& unpacker, const Node& node) {
  const auto require = [&](Reference left, const Datum& value) {
    const auto& parameter = unpacker.database[left.parameter];
    const auto read = unpacker.readings_so_far();
    const auto latest =
        std::ranges::find(read.rbegin(), read.rend(), left.parameter, &Reading::parameter);
    const auto bits = only_bits_for(parameter, left.is_raw, value);
    if (latest == read.rend() || !bits ||
        latest->start + parameter.encoding.width > 8 * sizeof(Head)) {
      pattern.is_exact = false;
      return;
    }
    const BitField place{latest->start, parameter.encoding.width, parameter.order};
    const auto before = pattern;
    place.put(place.mask(), {reinterpret_cast<char*>(&pattern.mask), sizeof(Head)});
    place.put(*bits, {reinterpret_cast<char*>(&pattern.bits), sizeof(Head)});
    if (masked(pattern.bits, before.mask) != before.bits) {  // It contradicts an earlier one.
      pattern = {before.mask, before.bits, false};
    }
  };
  if (!for_each_equality(unpacker.database[node.id].criteria, require)) {
    pattern.is_exact = false;
  }
}

void FixedPackets::add(const Unpacker& unpacker, const Node& node, const Pattern& pattern) {
  const auto read = unpacker.readings_so_far();
  reading_count_ += read.size();
  if (reading_count_ > max_readings || groups_.size() > max_masks) {
    return;
  }
  Kind kind{hash_of(pattern.bits),
            pattern.bits,
            &node,
            unpacker.size_by(node),
            static_cast<std::size_t>(unpacker.cursor.size()),
            {read.begin(), read.end()}};
  std::vector<BitField> places;
  const auto end_numbers = [&](std::size_t end) {
    if (!places.empty()) {
      kind.numbers.push_back({end - places.size(), BitLanes(places, kind.size)});
      places.clear();
    }
  };
  for (std::size_t index = 0; index < read.size(); ++index) {
    const auto& parameter = unpacker.database[read[index].parameter];
    const auto slot = unpacker.plan.values().slot_of(read[index].parameter);
    const BitField place{read[index].start, parameter.encoding.width, parameter.order};
    if (has_bytes(parameter) ? slot != Values::Slot::none : !BitLanes::can_hold(place)) {
      return;
    }
    if (has_bytes(parameter)) {
      end_numbers(index);
    } else {
      places.push_back(place);
    }
    if (slot != Values::Slot::none) {
      kind.watched.push_back({index, slot});
    }
  }
  end_numbers(read.size());
  const auto group = std::ranges::find(groups_, pattern.mask, &Group::mask);
  (group != groups_.end() ? *group : groups_.emplace_back(Group{pattern.mask}))
      .kinds.push_back(std::move(kind));
}

/// Keeps those whose pattern agrees only with itself and those of its bases.
void FixedPackets::drop_ambiguous(Group& group, const Patterns& patterns) {
  std::map<const Node*, std::size_t> agreeing;
  for (const auto& [mask, all_bits] : patterns) {
    std::map<Head, std::size_t> counts;
    for (const auto& bits : all_bits) {
      ++counts[masked(bits, group.mask)];
    }
    for (const auto& kind : group.kinds) {
      agreeing[kind.node] += counts[masked(kind.bits, mask)];
    }
  }
  std::erase_if(group.kinds, [&](const Kind& kind) {
    auto others = agreeing[kind.node];
    for (const auto* node = kind.node; node != nullptr; node = node->base) {
      --others;
    }
    return others > 0;
  });
}

}  // namespace orrery::mission

#include "orrery/mission/container_tree.hpp"

#include "orrery/mission/survey.hpp"

namespace orrery::mission {
namespace {

/// The root that was asked for, or else the packets; with those derived from them.
std::vector<ContainerId> ends_of(const Database& database, const Decoder::Options& options) {
  auto ends = options.root ? std::vector{*options.root} : packets_of(database, options.direction);
  for (std::size_t index = 0; index < database.containers.size(); ++index) {
    const auto& container = database.containers[index];
    const auto id = static_cast<ContainerId>(index);
    if (container.direction == options.direction && container.base &&
        (!options.root || std::ranges::count(lineage_of(database, id), *options.root) > 0)) {
      ends.push_back(id);
    }
  }
  return ends;
}

}  // namespace

std::pair<Siblings::Constants, std::uint64_t> Siblings::constants_of(const Node& node,
                                                                     const Database& database) {
  if (node.flaw != nullptr || !node.block->has_constant) {
    return {};
  }
  const auto spots = spots_of(database, node.id, header_entries);
  const auto inherited =
      node.base != nullptr ? spots_of(database, node.base->id, header_entries).size() : 0;
  Constants constants;
  std::uint64_t key = 0;
  unsigned key_width = 0;
  const auto add_byte = [&](const BitField& place, std::uint64_t bits) {
    const bool is_of_link = node.is_space_packet && place.end() > space_packet::sequence.start &&
                            place.start < space_packet::length.end();
    if (!is_of_link && key_width + place.width <= 64) {
      constants.places.emplace_back(place.start, place.width);
      constants.least_size = std::max(
          constants.least_size, (place.end() + 7) / 8 + (node.crc != PacketCrc::none ? 2 : 0));
      key = key << place.width | bits;
      key_width += place.width;
    }
    return key_width < 64;
  };
  for (auto index = inherited; index < spots.size(); ++index) {
    const auto& spot = spots[index];
    if (!spot.start || !spot.bits || spot.is_optional || spot.is_list) {
      break;
    }
    const auto* constant = std::get_if<Entry::Constant>(&spot.entry->what);
    if (constant != nullptr && *spot.bits < 8 * Database::max_packet_size) {
      for_each_byte(*constant, *spot.start, add_byte);
    }
  }
  return {std::move(constants), key};
}

bool Siblings::add(const Node& node, const Database& database, Values& values) {
  std::map<Values::Slot, std::pair<unsigned, std::uint64_t>> wanted;
  unsigned key_width = 0;
  bool has_all = true;
  const bool are_equalities =
      for_each_equality(database[node.id].criteria, [&](Reference left, const Datum& value) {
        const auto& parameter = database[left.parameter];
        const auto width = parameter.encoding.width;
        const auto bits = only_bits_for(parameter, left.is_raw, value);
        if (bits && key_width + width <= 64 &&
            wanted.try_emplace(values.watch(left.parameter), width, *bits).second) {
          key_width += width;
        } else {
          has_all = false;
        }
      });
  std::vector<Part> parts;
  std::uint64_t key = 0;
  for (const auto& [slot, bits] : wanted) {
    parts.push_back({slot, bits.first});
    key = key << bits.first | bits.second;
  }
  auto constants = constants_of(node, database);
  const auto find_index = [&] {
    return std::ranges::find_if(indices_, [&](const Index& each) {
      return each.parts == parts && each.constants == constants.first;
    });
  };
  auto index = find_index();
  if (index == indices_.end() && indices_.size() >= max_indices / 4) {  // Each one costs a search.
    constants = {};
    index = find_index();
  }
  if ((parts.empty() && constants.first.places.empty()) ||
      (index == indices_.end() && indices_.size() == max_indices)) {
    add(node);
    return database[node.id].criteria.empty();
  }
  if (index == indices_.end()) {
    index = indices_.insert(index, {std::move(parts), std::move(constants.first)});
  }
  index->rows.push_back({{key, constants.second}, &node});
  return are_equalities && has_all;
}

void Siblings::sort() {
  for (auto& index : indices_) {
    std::ranges::stable_sort(index.rows, {}, &Row::key);
  }
  std::stable_partition(others_.begin(), others_.end(),
                        [](const Node* node) { return !node->is_blind; });
}

std::vector<const Node*> Siblings::all() const {
  auto nodes = others_;
  for (const auto& index : indices_) {
    std::ranges::transform(index.rows, std::back_inserter(nodes), &Row::node);
  }
  return nodes;
}

ContainerTree::ContainerTree(const Database& database, const Decoder::Options& options,
                             Plan& plan) {
  const auto forced =
      options.root ? lineage_of(database, *options.root) : std::vector<ContainerId>();
  const auto packets = packets_of(database, options.direction);
  for (const auto end : ends_of(database, options)) {
    Node* base = nullptr;
    for (const auto id : lineage_of(database, end)) {
      const auto [found, is_new] = nodes_.try_emplace(id, Node{id, base});
      auto& node = found->second;
      if (is_new) {
        const auto& container = database[id];
        node.block = &plan.add(id);
        node.flaw = container.flaw ? &*container.flaw : nullptr;
        node.comparisons = plan.values().watch(container.criteria);
        node.most_values = std::min(
            (base != nullptr ? base->most_values : 0) + node.block->most_values, max_values);
        node.has_closing = (base != nullptr && base->has_closing) || !node.block->closing.empty();
        node.crc = options.crc.value_or(crc_of(database, id));
        node.is_forced = std::ranges::count(forced, id) > 0;
        node.is_packet = node.is_forced ? id == options.root && !container.is_abstract
                                        : std::ranges::binary_search(packets, id);
        node.is_space_packet = is_space_packet(database, id);
        node.is_blind = base == nullptr && !node.is_space_packet && node.comparisons == 0 &&
                        !node.block->has_constant;
        most_values_ = std::max(most_values_, node.most_values);
      }
      if (base != nullptr) {
        base->is_blind = false;
      }
      base = &node;
    }
  }
  find_bases_of_space_packets();
  for (auto& [id, node] : nodes_) {
    auto& siblings = node.base != nullptr ? nodes_.at(node.base->id).children : roots_;
    const auto& criteria = database[id].criteria;
    if (node.is_forced) {
      siblings.add(node);
      node.unchecked = &criteria;
    } else if (!siblings.add(node, database, plan.values())) {
      node.unchecked = &criteria;
    }
    sound_roots_ += node.base == nullptr && node.flaw == nullptr ? 1 : 0;
  }
  roots_.sort();
  for (auto& [id, node] : nodes_) {
    node.children.sort();
  }
}

/// A base may not show its header before derived containers have fixed a part of that.
void ContainerTree::find_bases_of_space_packets() {
  std::map<ContainerId, bool> has_only_those;
  for (const auto& [id, node] : nodes_) {
    if (!node.is_packet || node.flaw != nullptr) {
      continue;
    }
    for (const auto* base = node.base; base != nullptr; base = base->base) {
      has_only_those.try_emplace(base->id, true).first->second &= node.is_space_packet;
    }
  }
  for (const auto& [id, is_so] : has_only_those) {
    auto& base = nodes_.at(id);
    base.is_space_packet |= is_so && !base.is_packet;
  }
}

}  // namespace orrery::mission

#include "orrery/scenario/makeup.hpp"

#include <algorithm>
#include <array>

namespace orrery {
namespace {

/// The order of a mapping's keys does not count.
std::uint64_t hash_of_setting(const Node& node) {
  std::uint64_t hash = 0;
  if (node.is_list()) {
    for (const auto& item : node.items()) {
      hash = stirred(hash + hash_of_setting(item), ",");
    }
  } else if (node.is_mapping()) {
    for (const auto& [key, value] : Mapping(node).entries()) {
      hash += stirred(hash_of_setting(value), key);
    }
  } else if (!node.is_null()) {
    hash = stirred(hash, node.text().value_or(""));
  }
  return hash;
}

}  // namespace

Makeup makeup_of(const EquipmentItem& item, const Registry& registry) {
  // These change no value; but for the period, which the handshake compares as a time.
  constexpr std::array<std::string_view, 3> passed_over{"description", "log", "period"};
  Makeup makeup;
  for (const auto& [key, value] : Mapping(item.entry).entries()) {
    if (!item.is_built_in && value.path() == item.node.path()) {
      const auto hash = registry.hash_of_ingredient(value.file().value_or(""));
      makeup[key] = hash.empty() ? 0 : stirred(0, hash);
    } else if (std::ranges::count(passed_over, key) == 0) {
      makeup[key] = stirred(hash_of_setting(value), key);
    }
  }
  return makeup;
}

}  // namespace orrery

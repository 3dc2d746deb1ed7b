#include "orrery/scenario/compared_settings.hpp"

#include <algorithm>
#include <array>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

/// The period is compared as it was built, and the others change no value.
constexpr std::array<std::string_view, 4> always_passed_over{"worker", "thread", "period",
                                                             "description"};

/// So that 100ms is 0.1, and yes is true.
std::string in_one_spelling(const std::string& text) {
  if (const auto integer = parse_integer(text)) {
    return std::to_string(*integer);
  }
  if (const auto time = parse_duration(text)) {
    return format_seconds(*time);
  }
  if (const auto real = parse_real(text)) {
    return format_real(*real);
  }
  const auto truth = parse_boolean(text);
  return truth ? std::to_string(static_cast<int>(*truth)) : text;
}

struct SettingList {
  void add(const Node& node) {
    if (node.is_list()) {
      std::ranges::for_each(node.items(), [this](const Node& item) { add(item); });
    } else if (node.is_mapping()) {
      for (const auto& [key, value] : Mapping(node).entries()) {
        add(value);
      }
    } else if (node.is_scalar()) {
      settings.push_back({node.path(), files.contains(node.path())
                                           ? std::string()
                                           : in_one_spelling(node.text().value_or(""))});
    }
  }

  void add_entry(const Node& entry, const std::vector<std::string_view>& passed_over) {
    for (const auto& [key, value] : Mapping(entry).entries()) {
      if (std::ranges::count(always_passed_over, key) == 0 &&
          (value.is_mapping() || std::ranges::count(passed_over, key) == 0)) {
        add(value);
      }
    }
  }

  /// Each item is of the first kind for which `is_of` holds, or of none.
  template <class Kinds, class IsOf>
  void add_items(const Node& list, const Kinds& kinds, IsOf is_of) {
    for (const auto& item : list.items()) {
      Mapping entry(item);
      entry.ignore_rest();
      const auto kind =
          std::ranges::find_if(kinds, [&](const auto& each) { return is_of(entry, each.name); });
      add_entry(item, kind != kinds.end() ? kind->passed_over : std::vector<std::string_view>());
    }
  }

  std::map<std::string, std::filesystem::path> files;
  std::vector<Setting> settings{};
};

}  // namespace

std::vector<Setting> compared_settings(const Node& root, const Documents& documents,
                                       const Registry& registry) {
  SettingList list{documents.ingredients()};
  Mapping keys(root);
  keys.ignore_rest();
  auto kinds = registry.model_keys;
  kinds.insert(kinds.end(), registry.models.begin(), registry.models.end());
  list.add_items(keys.optional("equipment"), kinds, [](Mapping& entry, std::string_view name) {
    const auto model = entry.optional("model");
    return model ? model.text() == name : static_cast<bool>(entry.optional(name));
  });
  list.add_items(keys.optional("buses"), registry.bus_types,
                 [](Mapping& entry, auto name) { return entry.optional("type").text() == name; });
  for (const auto& part : registry.parts) {
    if (const auto node = keys.optional(part.name); node && part.is_compared) {
      for (const auto& entry : node.is_list() ? node.items() : std::vector{node}) {
        list.add_entry(entry, part.passed_over);
      }
    }
  }
  return std::move(list.settings);
}

}  // namespace orrery

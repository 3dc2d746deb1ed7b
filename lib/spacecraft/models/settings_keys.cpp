#include "orrery/models/settings_keys.hpp"

#include "orrery/models/settings_check.hpp"

namespace orrery {

void SettingsReader::numbers(std::string_view name, std::span<double> values, Bounds bounds) {
  const auto node = start_.optional(name);
  if (!node) {
    return;
  }
  if (values.size() == 1) {
    read(node, values.front(), bounds);
    return;
  }
  const auto items = node.is_list() ? node.items() : std::vector<Node>();
  if (items.size() != values.size()) {
    node.reject("expected a list of " + std::to_string(values.size()) + " numbers");
    is_sound_ = false;
    return;
  }
  for (std::size_t index = 0; index < items.size(); ++index) {
    read(items[index], values[index], bounds);
  }
}

void SettingsReader::require(std::string_view name, bool holds, std::string_view complaint) {
  // After a mistake, the rule would be judging a default that the user did not mean.
  if (is_sound_ && !holds) {
    start_.optional(name).reject(complaint);
    is_sound_ = false;
  }
}

void SettingsReader::read(const Node& node, double& value, Bounds bounds) {
  if (const auto number = node.real(); number && node.accept(check_bounds(*number, bounds))) {
    value = *number;
  } else {
    is_sound_ = false;
  }
}

}  // namespace orrery

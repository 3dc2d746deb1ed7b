#include "orrery/fmi/fmu_keys.hpp"

#include <map>

#include "orrery/fmi/fmu_equipment.hpp"

namespace orrery {
namespace {

/// A matrix may be written as a list of rows. False after a mistake.
bool flatten(const Node& node, std::vector<std::string>& texts) {
  if (!node.is_list()) {
    const auto text = node.text();
    texts.push_back(text.value_or(""));
    return text.has_value();
  }
  bool is_sound = true;
  for (const auto& item : node.items()) {
    is_sound &= flatten(item, texts);
  }
  return is_sound;
}

}  // namespace

std::unique_ptr<ModelAdapter> read_fmu_equipment(const std::string& id, Mapping& entry,
                                                 const LabelSource& labels) {
  const auto file_node = entry.required("fmu");
  const auto file = file_node.ingredient();
  FmuSettings settings{.file = file.value_or(""),
                       .locals = entry.optional("locals").boolean().value_or(true),
                       .period = entry.optional("period").positive_time(),
                       .labels = labels};

  // By a mistake's key and name.
  std::map<std::pair<std::string_view, std::string>, Node> nodes{{{"", ""}, file_node}};
  for (const auto& [name, node] : Mapping(entry.optional("start")).entries()) {
    if (std::vector<std::string> texts; flatten(node, texts)) {
      settings.start[name] = std::move(texts);
      nodes.insert({{"start", name}, node});
    }
  }
  for (const auto& [name, node] : Mapping(entry.optional("parameter_map")).entries()) {
    if (const auto port = node.text()) {
      settings.parameter_map[name] = *port;
      nodes.insert({{"parameter_map", name}, node});
    }
  }
  for (const auto& node : entry.optional("log").one_or_more()) {
    if (const auto category = node.text()) {
      settings.log.push_back(*category);
      nodes.insert({{"log", *category}, node});
    }
  }
  const auto tolerance = entry.optional("tolerance");
  settings.tolerance = tolerance.real();
  if (settings.tolerance && !(*settings.tolerance > 0 && *settings.tolerance < 1)) {
    tolerance.reject("a tolerance is relative, and lies between 0 and 1, such as 1e-6");
  }
  const auto seed = entry.optional("seed");
  settings.seed = seed.text();
  nodes.insert({{"seed", settings.seed.value_or("")}, seed});
  if (!file) {
    return nullptr;
  }

  // A file that cannot be read is left to whoever hosts it: it may lie on a worker's machine only.
  const auto source = FmuSource::open(*file);
  if (source) {
    const auto& fmu = (*source)->file();
    const auto mistakes = plan_fmu(id, fmu.description(), settings).mistakes;
    for (const auto& [key, name, message] : mistakes) {
      nodes.at({key, name}).reject(message);
    }
    if (!mistakes.empty()) {
      file_node.accept(
          fmu.find_library().map_error([&](const Error& cause) { return fmu.blame(cause); }));
      return nullptr;
    }
  }
  return std::make_unique<FmuEquipment>(id, std::move(settings));
}

}  // namespace orrery

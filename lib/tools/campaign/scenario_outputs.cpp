#include "orrery/campaign/scenario_outputs.hpp"

#include <set>

#include <fmt/core.h>

#include "orrery/campaign/case_folder.hpp"
#include "orrery/config/documents.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

Node value_at(const Node& node, std::string_view key) {
  return Mapping(node).optional(key);
}

std::vector<Node> output_keys(const Node& root) {
  std::vector<Node> keys;
  const auto emulators = value_at(root, "emulator");
  for (const auto& emulator : emulators.is_list() ? emulators.items() : std::vector{emulators}) {
    keys.push_back(value_at(emulator, "console"));
  }
  for (const auto& [id, bus] : Mapping(value_at(value_at(root, "bench"), "buses")).entries()) {
    keys.push_back(value_at(bus, "record"));
  }
  for (const auto& checkpoint : value_at(root, "checkpoints").items()) {
    keys.push_back(value_at(checkpoint, "file"));
  }
  return keys;
}

}  // namespace

std::vector<std::string> with_outputs_in(const fs::path& case_folder, const fs::path& scenario,
                                         std::vector<std::string> overrides) {
  Documents documents;
  Mistakes told_by_the_daemon;
  const auto root = documents.open(scenario, told_by_the_daemon, overrides);
  const auto folder = fs::absolute(case_folder / CaseFolder::outputs_name);
  std::set<std::string> names;
  for (const auto& key : root ? output_keys(*root) : std::vector<Node>()) {
    const auto file = key.file();
    if (std::error_code ignored; file && !fs::is_other(*file, ignored)) {
      auto name = file->filename().string();
      for (int number = 2; !names.insert(name).second; ++number) {
        name = fmt::format("{}-{}", number, file->filename().string());
      }
      fs::create_directory(folder, ignored);
      overrides.push_back(key.path() + '=' + dump((folder / name).string()));
    }
  }
  return overrides;
}

}  // namespace orrery::campaign

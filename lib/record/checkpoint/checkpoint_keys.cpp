#include "orrery/checkpoint/checkpoint_keys.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_checkpoints = 1000;

Result<> check_checkpoint_folder(const std::filesystem::path& file) {
  std::error_code unknown;
  if (is_directory(file, unknown)) {
    return failure("that is a folder; name a file in it");
  }
  if (file.has_parent_path() && !is_directory(file.parent_path(), unknown)) {
    return failure("there is no folder " + printable(file.parent_path().string()));
  }
  return {};
}

}  // namespace

void read_checkpoints(const Node& node, const Node& /*bench*/, Assembly& assembly) {
  const auto& simulation = assembly.master.simulation();
  const auto items = node.items();
  if (items.size() > max_checkpoints) {
    node.reject(fmt::format("a scenario has at most {} checkpoints", max_checkpoints));
  }
  if (items.size() > max_checkpoints || simulation.environment().is_recorded()) {
    return;
  }
  std::vector<PlannedCheckpoint> planned;
  std::set<std::filesystem::path> files;
  for (const auto& item : items) {
    Mapping keys(item);
    const auto at_node = keys.required("at");
    const auto file_node = keys.required("file");
    const auto at = at_node.time();
    const auto file = file_node.file();
    const bool overwrite = keys.optional("overwrite").boolean().value_or(false);
    if (const auto start = simulation.settings.start_time; at && SimTime(*at) < start) {
      at_node.reject(fmt::format("the run starts at {} s", format_seconds(start)));
    }
    if (file && !files.insert(file->lexically_normal()).second) {
      file_node.reject("another checkpoint has that file; give each its own");
    }
    if (file && file_node.accept(check_checkpoint_folder(*file)) && at) {
      planned.push_back({SimTime(*at), *file, overwrite});
    }
  }
  std::ranges::stable_sort(planned, {}, &PlannedCheckpoint::at);
  assembly.plans.others.emplace_back(std::move(planned));
}

}  // namespace orrery

#pragma once

#include <filesystem>
#include <vector>

#include "orrery/config/node.hpp"
#include "orrery/sim/assembly.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

/// One item of a scenario's `checkpoints`.
struct PlannedCheckpoint {
  SimTime at;
  std::filesystem::path file;
  bool overwrite = false;
};

/// Soonest first.
std::vector<PlannedCheckpoint> read_planned_checkpoints(const Node& node,
                                                        const Simulation& simulation);

/// Only finds the key's mistakes. The run's journal is what saves.
void read_checkpoints(const Node& node, const Node& bench, Assembly& assembly);

}  // namespace orrery

#pragma once

#include <filesystem>

#include "orrery/config/node.hpp"
#include "orrery/core/time.hpp"
#include "orrery/sim/assembly.hpp"

namespace orrery {

/// One item of a scenario's `checkpoints`.
struct PlannedCheckpoint {
  SimTime at;
  std::filesystem::path file;
  bool overwrite = false;
};

/// The scenario's part `checkpoints`. Its plan is a vector of those, soonest first.
void read_checkpoints(const Node& node, const Node& bench, Assembly& assembly);

}  // namespace orrery

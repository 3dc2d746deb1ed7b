#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orrery/scenario/registry.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

/// One item of `equipment`. Its model has been made, but nothing is loaded yet.
struct EquipmentItem {
  std::string id;
  Duration period;
  std::string worker;                   ///< Empty for the master's own.
  std::unique_ptr<ModelAdapter> model;  ///< Null after a mistake.
  bool is_built_in;
  Node node;  ///< Where a failure to load it is placed.
  Node entry;
  std::optional<std::size_t> thread;
  Node thread_node;
};

struct WorkerItem {
  WorkerPlacement placement;
  bool attaches = false;
};

/// The parts of a scenario that both the master and its workers read.
struct Outline {
  std::optional<std::string> name;
  SimulationSettings settings;
  std::unique_ptr<TickSource> tick_source;
  Session session;
  bool has_named_session = false;
  std::string_view sync_name;
  std::unique_ptr<SyncProtocol> sync;
  Duration join_timeout = std::chrono::minutes(1);
  std::size_t threads = 1;
  std::vector<EquipmentItem> equipment;
  std::vector<WorkerItem> workers;  ///< In the order of their first equipment.
  std::vector<Node> bench_of_part;  ///< For each of the registry's parts.
};

/// `in_private` makes up the session and takes the default protocol, whatever the file says, so
/// that workers can be started without touching the bench.
Outline read_outline(Mapping& root, const Registry& registry, const LabelSource& labels,
                     bool in_private = false);

}  // namespace orrery

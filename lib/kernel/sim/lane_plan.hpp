#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orrery/sim/model_list.hpp"

namespace orrery {

/// What a scenario says of where a model is to run.
struct ThreadWish {
  /// Models of one kind are taken to cost alike, and are spread evenly.
  std::string kind{};
  /// 0 is the scheduler thread. It is taken modulo the number of threads.
  std::optional<std::size_t> thread{};
};

/// Where one model's steps and events run.
struct Assignment {
  Lane* host = nullptr;    ///< Its worker, if it has one.
  std::size_t thread = 0;  ///< Otherwise this. 0 is the scheduler thread.
  /// They can reach a model in another lane, so nothing runs beside them.
  bool steps_alone = false;
  bool events_run_alone = false;
};

struct LanePlanFailure {
  std::size_t model;
  Error cause;
};

/// Deals the models to `threads` threads. Those that call each other's services stay together, and
/// one that is not free to leave stays on the scheduler thread, with a warning if it could be told.
/// `wishes` has one for each model.
tl::expected<std::vector<Assignment>, LanePlanFailure> plan_lanes(
    const ModelList& models, Simulation& simulation, std::span<const ThreadWish> wishes,
    std::size_t threads);

}  // namespace orrery

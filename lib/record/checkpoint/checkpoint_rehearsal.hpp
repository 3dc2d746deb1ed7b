#pragma once

#include <functional>

#include "orrery/checkpoint/checkpoint.hpp"
#include "orrery/scenario/scenario.hpp"

namespace orrery {

/// Fails if restoring by replay would repeat what a model has done to a device or the network.
///
/// The models of a live run cannot be confined, as that lasts. So a second simulation, which
/// `build` makes for Purpose::replay, is replayed under confinement first.
Result<> rehearse_replay(const StoredCheckpoint& stored, const ScenarioSource& source,
                         const std::function<Scenario()>& build);

}  // namespace orrery

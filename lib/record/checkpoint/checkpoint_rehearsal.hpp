#pragma once

#include "orrery/checkpoint/checkpoint.hpp"
#include "orrery/scenario/scenario.hpp"

namespace orrery {

/// Fails if restoring by replay would repeat what a model has done to a device or the network.
///
/// The models of a live run cannot be confined, as that lasts. So a second simulation of the same
/// parsed text is replayed under confinement first. `options` are for Purpose::replay.
Result<> rehearse_replay(const StoredCheckpoint& stored, const ScenarioSource& source,
                         const Registry& registry, const BuildOptions& options);

}  // namespace orrery

#pragma once

#include "orrery/journal/batch.hpp"
#include "orrery/journal/run_reader.hpp"
#include "orrery/scenario/scenario.hpp"

namespace orrery {

/// What a run is made of: its facts, overrides, documents, units, and the hashes of its files,
/// which it reads. The scenario is sound.
Batch describe_run(const ScenarioSource& source, const Scenario& scenario);

/// The way back: a source that reads no YAML from the disk. Its paths are as the run had them, so
/// relative ones start from `info.directory`.
ScenarioSource source_of(const RunInfo& info);

}  // namespace orrery

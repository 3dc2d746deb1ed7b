#pragma once

#include "orrery/run_file/batch.hpp"
#include "orrery/run_file/run_reader.hpp"
#include "orrery/scenario/scenario.hpp"

namespace orrery {

/// What a run is made of: its facts, overrides, documents, units, and the hashes of its files,
/// which it reads. The scenario is sound.
Batch describe_run(const Scenario& scenario);

/// The way back: a source that reads no YAML from the disk. Its paths are as the run had them, so
/// relative ones start from `info.directory`.
ScenarioSource source_of(const RunInfo& info);

/// For a run that does not come out as it did when it is made again with `maths`: a sentence for
/// each cause that may lie in Orrery itself or in the host.
std::vector<std::string> notes_on_causes(const RunInfo& info, Maths maths);

/// Refuses a `target` that is one of `sources`, or a file in one that is a folder. `what` is to be
/// written there: "the recording".
Result<> check_replaces_no_source(std::string_view what, const std::filesystem::path& target,
                                  const std::vector<SourceFile>& sources);

}  // namespace orrery

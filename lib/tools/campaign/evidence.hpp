#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "orrery/campaign/findings.hpp"

namespace orrery::campaign {

/// `first` if it exists, and those that the daemon numbered after it as checkpoints were restored.
std::vector<std::filesystem::path> run_files_from(const std::filesystem::path& first);

/// Fails unless the run file was closed, and has lost nothing or is allowed to.
Result<> check_recording(const std::filesystem::path& run_file, bool allows_gaps = false);

/// Tells the findings if the case's recording is not whole. A budget for gaps excuses those.
void examine_recordings(std::span<const std::filesystem::path> run_files, Findings& findings);

/// Gives the first checks that did not pass their samples for a plot: from the run that they were
/// made in, or else those that they brought along.
void plot_failures(std::span<const std::filesystem::path> run_files, CaseResult& result);

}  // namespace orrery::campaign

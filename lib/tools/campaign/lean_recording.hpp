#pragma once

// A run that is flat out, with no bench, depends on its inputs alone. So its file needs no samples,
// which cost several times what cheap models do: a replay gives them whenever they are wanted.

#include <filesystem>
#include <span>
#include <string_view>

#include "orrery/campaign/deadline.hpp"
#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

// Overrides of the scenario.
inline constexpr std::string_view lean_recording =
    "record={parameters: [], buses: false, digest_every: 100}";
inline constexpr std::string_view whole_recording = "record={}";

/// Replays each of a case's lean runs in which a check did not pass. If that is identical, its
/// recording takes the run file's name, and the lean one stays beside it. The result's `is_lean`
/// and notes say what came of it.
void record_failures_in_full(std::span<const std::filesystem::path> run_files,
                             const Deadline& deadline, CaseResult& result);

}  // namespace orrery::campaign

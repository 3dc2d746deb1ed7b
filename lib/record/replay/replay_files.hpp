#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "orrery/run_file/run_reader.hpp"
#include "orrery/scenario/scenario.hpp"

// The files that a recorded run was made from, as they are now. Its YAML is in the run file; its
// models, images and recordings to play are not.
namespace orrery {

/// By the key that names each in the scenario.
using FilesByKey = std::map<std::string, std::filesystem::path>;

/// Looks in `folders`, then where the run had them, then beside the run file, then in the current
/// folder. In a folder, a file is found by any tail of its path. Nobody has named the last two
/// places, so there it has to have the recorded bytes. One that is nowhere keeps its recorded path.
FilesByKey locate_files(const RunReader& run, std::span<const std::filesystem::path> folders);

/// The overrides that lead the recorded scenario to those files.
std::vector<std::string> overrides_for(const RunInfo& run, const FilesByKey& files);

/// What the recorded keys name in a scenario, with all its overrides. It loads nothing.
FilesByKey files_named_by(const ScenarioSource& source, const RunInfo& run);

/// Refuses a recorded path at which there is nothing any more.
Result<> check_all_there(const RunReader& run, const FilesByKey& files);

/// Refuses `folders` that would leave the user believing that their files were tried: they hold
/// none of the run's, or a changed library that no model would load from there.
Result<> check_folders_are_used(const RunInfo& run, std::span<const std::filesystem::path> folders,
                                const FilesByKey& files);

/// A file whose bytes are not what the run had.
struct ChangedFile {
  std::filesystem::path path;
  std::filesystem::path recorded_path;

  /// As a sentence.
  [[nodiscard]] std::string describe() const;
};

/// Each once, and the libraries that they need too.
std::vector<ChangedFile> changed_among(const RunInfo& run, const FilesByKey& files);

/// The run's YAML files that are still on the disk, and have been edited since.
std::vector<std::filesystem::path> edited_documents(const RunInfo& run);

}  // namespace orrery

#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "orrery/core/result.hpp"

namespace orrery {

/// Only reads it. The error completes a sentence that begins with the file's name.
Result<> check_linux_file(const std::filesystem::path& file);

/// A Linux program with all that it is started with. Paths are canonical.
struct LinuxImage {
  static constexpr std::uintmax_t max_folder_size = std::uintmax_t{512} << 20U;
  static constexpr std::size_t max_folder_entries = 20'000;

  /// Refuses a file that the runtime cannot be loaded into, or whose libraries are not all there.
  /// None of its code is run. `folder` and `environment` are set.
  Result<> choose_file(const std::filesystem::path& given);

  Result<> choose_folder(const std::filesystem::path& given);

  std::filesystem::path file;
  std::filesystem::path folder;  ///< May be empty.
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;
  std::set<std::filesystem::path> needed;  ///< What has to be shown of the host, for those files.
  /// Those outside the folder, with when each was written.
  std::map<std::filesystem::path, std::filesystem::file_time_type> libraries;

  /// Each boot loads them anew, and has to run the same program.
  [[nodiscard]] Result<> check_libraries_unchanged() const;

  [[nodiscard]] bool has_in_folder(const std::filesystem::path& path) const {
    return !folder.empty() && *path.lexically_relative(folder).begin() != "..";
  }
};

}  // namespace orrery

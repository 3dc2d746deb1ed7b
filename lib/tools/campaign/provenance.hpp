#pragma once

// What a verdict was made from. It stands only beside verdicts that were made from the same.

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/campaign/findings.hpp"
#include "orrery/run_file/source_keys.hpp"

namespace orrery::source_key {
inline constexpr std::string_view script = "script";  ///< A procedure, or a module that it imports.
inline constexpr std::string_view data = "data";      ///< Any other file that a script has read.
inline constexpr std::string_view listing = "listing";  ///< A folder that a script has listed.
/// A path that a script has looked for. Its hash is "absent", "file" or "folder".
inline constexpr std::string_view probe = "probe";
}  // namespace orrery::source_key

namespace orrery::campaign {

/// The `files` of a daemon's reply to `sources`. Those that its scenario finds from its own folder
/// are given from the folder of `named`, as the daemon may hold a copy.
std::vector<Source> sources_from(const Json& reply, const std::filesystem::path& named);

/// Of the file or the folder as it is now. Empty if it cannot be read.
std::string present_hash(const Source& source);

/// A procedure at its real place, which decides what its imports are.
Source procedure_source(const std::filesystem::path& file, std::string hash);

/// Holds the cases of one campaign to one set of files.
class Provenance {
 public:
  using Date = std::chrono::system_clock::time_point;

  /// `daemon` is the hash of the `orreryd` that runs the cases.
  Provenance(std::filesystem::path scenario, std::string daemon);

  /// Of that daemon, and of all else of Orrery that has a say in a verdict.
  [[nodiscard]] const std::string& build() const { return build_; }

  /// A file is expected to stay as it was first seen. Returns the sources that have not.
  std::vector<Source> expect(std::span<const Source> sources);

  /// Gives a case that began at `began` its sources, and tells the findings of those that have
  /// changed during the campaign. For any thread.
  void record(Date began, Findings& findings);

 private:
  std::filesystem::path scenario_;
  std::string daemon_;
  std::string build_;
  Date began_ = std::chrono::system_clock::now();

  std::mutex mutex_;
  std::map<std::string, std::string> hashes_;  ///< By path.
};

}  // namespace orrery::campaign

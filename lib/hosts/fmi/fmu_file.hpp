#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "orrery/fmi/model_description.hpp"
#include "orrery/fmi/zip_archive.hpp"

namespace orrery {

/// An FMU on disk, packed or unpacked. Opening one writes nothing and runs none of its code.
class FmuFile {
 public:
  static constexpr std::uint64_t max_description_mebibytes = 64;

  static Result<FmuFile> open(const std::filesystem::path& path);

  [[nodiscard]] const ModelDescription& description() const { return description_; }

  /// The folders under binaries/ that hold something.
  [[nodiscard]] std::set<std::string> platforms() const;

  /// Where inside it the library for this host lies, or why it cannot run here.
  [[nodiscard]] Result<std::filesystem::path> find_library() const;

  /// Lays it out in an empty folder, with binaries that are copies.
  [[nodiscard]] Result<> lay_out(const std::filesystem::path& folder) const;

  /// Whether lay_out() makes copies of resources. Those of a folder are used where they lie.
  [[nodiscard]] bool has_packed_resources() const;

  /// Lays it out once more in a new folder, as links to `first`. Only packed resources are its own,
  /// and what lies beside `own_library`, if that is given.
  [[nodiscard]] Result<> lay_out_again(
      const std::filesystem::path& first, const std::filesystem::path& folder,
      const std::optional<std::filesystem::path>& own_library) const;

  /// `cause`, as an error about this file.
  [[nodiscard]] Error blame(const Error& cause) const;

 private:
  explicit FmuFile(std::filesystem::path path) : path_(std::move(path)) {}

  Result<std::string> open_archive();
  Result<std::string> open_folder();

  std::filesystem::path path_;
  std::optional<ZipArchive> archive_;
  std::set<std::string> binaries_;  ///< Relative to binaries/.
  ModelDescription description_;
};

}  // namespace orrery

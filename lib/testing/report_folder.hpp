#pragma once

#include <filesystem>

#include "orrery/system/descriptor.hpp"
#include "orrery/testing/report.hpp"

namespace orrery::campaign {

/// The folder that --out names, which one process at a time may write to.
class ReportFolder {
 public:
  static Result<ReportFolder> open(const std::filesystem::path& path);

  /// The report.json in `folder`, or that file itself.
  static Result<Report> read(const std::filesystem::path& folder);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Replaces each of the three reports in one step, so a reader never finds half of one.
  [[nodiscard]] Result<> write(const Report& report) const;

  /// Makes a case's folder, without what an earlier run of the case left there. For any thread.
  [[nodiscard]] Result<std::filesystem::path> make_room(const std::filesystem::path& folder) const;

 private:
  ReportFolder(std::filesystem::path path, Descriptor lock, std::string style)
      : path_(std::move(path)), lock_(std::move(lock)), style_(std::move(style)) {}

  std::filesystem::path path_;
  Descriptor lock_;
  std::string style_;
};

}  // namespace orrery::campaign

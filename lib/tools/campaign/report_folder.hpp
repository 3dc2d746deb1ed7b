#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "orrery/campaign/report.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery::campaign {

/// What replace_file() writes first, beside the file.
inline constexpr std::string_view draft_name = ".orrery-draft";

/// In one step, so that a reader never finds half of it.
Result<> replace_file(const std::filesystem::path& file, std::string_view content);

/// The folder that --out names, which one process at a time may write to.
class ReportFolder {
 public:
  /// Refuses a folder in which a report's name is that of somebody else's file.
  static Result<ReportFolder> open(const std::filesystem::path& path);

  /// The report.json in `folder`, or that file itself.
  static Result<Report> read(const std::filesystem::path& folder);

  /// Whether `folder` has all three reports.
  static bool is_at(const std::filesystem::path& folder);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// A line for the log about the reports that write() will replace. Empty if there are none.
  [[nodiscard]] std::string replacement() const;

  [[nodiscard]] Result<> write(const Report& report) const;

 private:
  ReportFolder(std::filesystem::path path, Descriptor lock, std::string style)
      : path_(std::move(path)), lock_(std::move(lock)), style_(std::move(style)) {}

  std::filesystem::path path_;
  Descriptor lock_;
  std::string style_;
};

}  // namespace orrery::campaign

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// The folder of one case. It may hold users' files too, and earlier attempts in `earlier-N`. A
/// marker in it says what came of the last attempt, and which files that left.
class CaseFolder {
 public:
  /// Takes the files that the scenario itself writes.
  static constexpr std::string_view outputs_name = "outputs";

  /// `folder` is relative to `out`.
  CaseFolder(const std::filesystem::path& out, std::filesystem::path folder)
      : path_(out / folder), folder_(std::move(folder)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Makes the folder ready for an attempt. The files of the last one are removed if it passed and
  /// nobody has touched them, and else are set aside. Returns a line for the log, or none.
  [[nodiscard]] Result<std::string> make_room() const;

  /// After an attempt. If this fails, its files are only kept longer.
  void close(const CaseResult& result) const;

  /// Takes back the pass of this attempt, if the campaign as a whole has, so that its files are
  /// kept.
  void overrule(const CaseResult& result) const;

  /// As make_room(), and then links or copies all that is in another report's folder of this case.
  [[nodiscard]] Result<std::string> adopt(const std::filesystem::path& from) const;

  /// Those that have been set aside, the oldest first.
  [[nodiscard]] std::vector<EarlierAttempt> earlier_attempts() const;

  /// For a case that has not been run again: those, and the last one unless it passed.
  [[nodiscard]] std::vector<EarlierAttempt> attempts_to_keep() const;

 private:
  std::filesystem::path path_;
  std::filesystem::path folder_;
};

}  // namespace orrery::campaign

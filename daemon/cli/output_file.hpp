#pragma once

#include <filesystem>
#include <string_view>

#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "orrery/core/result.hpp"

namespace orrery {

inline constexpr Argument overwrite_output_argument{"--overwrite", Argument::Count::flag,
                                                    "Replace a file that exists"};

/// What a command writes to a path that the user gave; "-" is standard output. A file gets its name
/// only when it is whole, so a failure leaves what was there. Whatever is wrong throws RpcError.
class OutputFile {
 public:
  /// `input` is never replaced, even with `may_overwrite`. It may be empty.
  OutputFile(const std::filesystem::path& path, bool may_overwrite,
             const std::filesystem::path& input, const Output& output);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] Result<> write(std::string_view bytes) const;
  void finish();

  [[nodiscard]] bool is_standard_output() const { return !file_; }
  /// With links followed.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  [[nodiscard]] Error cannot_write(Blame blame) const;

  const Output& output_;
  std::string title_;
  std::filesystem::path path_;
  std::filesystem::path draft_;  ///< Empty for a pipe or a device, which is written as it is.
  bool may_overwrite_;
  Descriptor file_;
};

}  // namespace orrery

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace orrery {

/// Reads /proc and /sys, or a tree made to look like them. Paths have no leading slash.
class KernelFiles {
 public:
  explicit KernelFiles(std::filesystem::path root = "/") : root_(std::move(root)) {}

  /// Without its last newline. Empty if the file is missing or forbidden, as many are.
  [[nodiscard]] std::string text(std::string_view path) const;

  [[nodiscard]] std::optional<std::int64_t> number(std::string_view path) const;

  /// The value on the first `name: value` line, as in cpuinfo and status; or nothing.
  [[nodiscard]] std::string field(std::string_view path, std::string_view name) const;

 private:
  std::filesystem::path root_;
};

}  // namespace orrery

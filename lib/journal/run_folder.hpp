#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "orrery/core/time.hpp"

namespace orrery {

/// Where a service keeps the runs for which nobody named a file, and how much they may take.
struct RunFolder {
  static constexpr std::uint64_t least_budget = std::uint64_t{1} << 20U;
  static constexpr std::size_t max_runs = 1000;

  std::filesystem::path path;
  std::uint64_t budget = std::uint64_t{2} << 30U;

  /// Half, so that one endless run does not push out all the others.
  [[nodiscard]] std::uint64_t share_of_one_run() const { return budget / 2; }

  /// 20260101T031200Z-NAME.orr
  [[nodiscard]] std::filesystem::path file_for(std::string_view name, ZuluTime now) const;

  /// Removes the oldest runs until the budget has `size` bytes left for `own`. It removes only run
  /// files that have such a name, and that nobody is writing.
  void make_room(const std::filesystem::path& own, std::uint64_t size) const;
};

/// Reads a size such as "500MB" or "2 GiB", which is zero or at least RunFolder::least_budget.
Result<std::uint64_t> parse_budget(std::string_view text);

}  // namespace orrery

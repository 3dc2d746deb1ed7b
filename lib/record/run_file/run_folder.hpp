#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/time.hpp"

namespace orrery {

/// Where a service keeps the runs for which nobody named a file, and how much they may take.
struct RunFolder {
  static constexpr std::uint64_t least_budget = std::uint64_t{1} << 20U;
  static constexpr std::size_t max_runs = 1000;

  /// The fact in which a file keeps the name that it was given here.
  static constexpr const char* name_fact = "service_file_name";

  /// Sentences that wait for the log. Copies of a folder share them.
  struct Removals {
    std::mutex mutex;
    std::vector<std::string> sentences;
  };

  std::filesystem::path path;
  std::uint64_t budget = std::uint64_t{2} << 30U;
  std::shared_ptr<Removals> removals = std::make_shared<Removals>();

  /// Half, so that one endless run does not push out all the others.
  [[nodiscard]] std::uint64_t share_of_one_run() const { return budget / 2; }

  /// 20260101T031200Z-NAME.orr
  [[nodiscard]] std::filesystem::path file_for(std::string_view name, ZuluTime now) const;

  /// Removes runs until the budget has `size` bytes left for `own`: first the empty ones, last
  /// those that failed, and of each kind the oldest. It removes only run files that still have the
  /// name that they were given here, and that nobody is writing.
  void make_room(const std::filesystem::path& own, std::uint64_t size) const;

  /// For a run in which nothing has happened: removes only its like, and only beyond `max_runs`.
  void make_room_for_empty_run(const std::filesystem::path& own) const;

  /// A sentence for each file that has been removed since the last call. For any thread.
  [[nodiscard]] std::vector<std::string> take_removals() const;
};

/// Reads a size such as "500MB" or "2 GiB", which is zero or at least RunFolder::least_budget.
Result<std::uint64_t> parse_budget(std::string_view text);

}  // namespace orrery

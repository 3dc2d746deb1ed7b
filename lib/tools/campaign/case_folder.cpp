#include "orrery/campaign/case_folder.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>

#include <fmt/format.h>

#include "orrery/campaign/interpreter.hpp"
#include "orrery/campaign/own_daemon.hpp"
#include "orrery/campaign/report_folder.hpp"
#include "orrery/core/text.hpp"

// Within this file, the functions of std::filesystem throw. Each public one catches that.
namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

/// Empty while a case runs, and after one that was killed.
constexpr std::string_view marker_name = ".orrery-case";
constexpr std::string_view attempt_prefix = "earlier-";

/// Whether an attempt may write a file of this name.
bool is_attempts_name(std::string name) {
  if (name.starts_with("run-")) {  // After a restore: run-2.orr
    name.erase(3, name.find_first_not_of("0123456789", 4) - 3);
  }
  return std::ranges::any_of(
      std::array<std::string_view, 9>{Daemon::run_file_name, "run.orr-journal", "run.lean.orr",
                                      "run.orr.new", "run.orr.new-journal", "*.ckpt",
                                      Interpreter::log_name, OwnDaemon::log_name,
                                      CaseFolder::outputs_name},
      [&](std::string_view pattern) { return matches(pattern, name); });
}

std::set<std::string> attempts_files(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (is_attempts_name(entry.path().filename())) {
      names.insert(entry.path().filename());
    }
  }
  return names;
}

/// The size and the date of each, which tell whether anybody has touched it.
Json stamps_of_attempt(const fs::path& folder) {
  auto stamps = Json::object();
  const auto stamp = [&](const fs::directory_entry& entry) {
    stamps[printable(entry.path().lexically_relative(folder).string())] =
        entry.is_symlink() || !entry.is_regular_file()
            ? Json()
            : Json{entry.file_size(), entry.last_write_time().time_since_epoch().count()};
  };
  for (const auto& name : attempts_files(folder)) {
    const fs::directory_entry entry(folder / name);
    stamp(entry);
    if (!entry.is_symlink() && entry.is_directory()) {
      std::ranges::for_each(fs::recursive_directory_iterator(entry), stamp);
    }
  }
  return stamps;
}

Json marker_in(const fs::path& folder) {
  auto marker = Json::parse(std::ifstream(folder / marker_name), nullptr, false);
  return marker.is_object() ? std::move(marker) : Json::object();
}

bool is_untouched_pass(const fs::path& folder) {
  auto marker = marker_in(folder);
  auto& stamps = marker["files"];
  const auto present = stamps_of_attempt(folder);
  const auto items = present.items();
  return marker["verdict"] == name_of(Verdict::pass) && stamps.is_object() &&
         std::all_of(items.begin(), items.end(), [&](const auto& file) {
           return stamps.contains(file.key()) && stamps[file.key()] == file.value();
         });
}

/// By their numbers.
std::map<std::int64_t, fs::path> attempts_in(const fs::path& folder) {
  std::map<std::int64_t, fs::path> attempts;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const auto name = entry.path().filename().string();
    if (name.starts_with(attempt_prefix) && fs::exists(entry.path() / marker_name)) {
      if (const auto number = parse_integer(name.substr(attempt_prefix.size()))) {
        attempts[*number] = entry.path();
      }
    }
  }
  return attempts;
}

fs::path new_attempt_in(const fs::path& folder) {
  const auto attempts = attempts_in(folder);
  for (auto number = attempts.empty() ? 1 : attempts.rbegin()->first + 1;; ++number) {
    auto attempt = folder / fmt::format("{}{}", attempt_prefix, number);
    if (!fs::exists(fs::symlink_status(attempt))) {
      fs::create_directory(attempt);
      return attempt;
    }
  }
}

std::string clear_attempt(const fs::path& folder) {
  const auto names = attempts_files(folder);
  if (names.empty()) {
    return "";
  }
  if (is_untouched_pass(folder)) {
    for (const auto& name : names) {
      fs::remove_all(folder / name);
    }
    return fmt::format("removed the files of an earlier pass from {}: {}", folder.string(),
                       fmt::join(names, ", "));
  }
  const auto attempt = new_attempt_in(folder);
  fs::copy_file(folder / marker_name, attempt / marker_name);
  for (const auto& name : names) {
    fs::rename(folder / name, attempt / name);
  }
  return "moved the files of an earlier attempt to " + attempt.string();
}

/// Not by their verdicts, as one may have been overruled.
bool are_one_attempt(const fs::path& folder, const fs::path& other) {
  auto ours = marker_in(folder);
  auto theirs = marker_in(other);
  return !ours.empty() && ours["started"] == theirs["started"] && ours["files"] == theirs["files"];
}

/// Links if it can, since run files are large. It replaces nothing.
void bring(const fs::path& from, const fs::path& to) {
  if (fs::is_directory(fs::symlink_status(from))) {
    fs::create_directory(to);
    for (const auto& entry : fs::directory_iterator(from)) {
      bring(entry.path(), to / entry.path().filename());
    }
    return;
  }
  std::error_code unlinked;
  fs::create_hard_link(from, to, unlinked);
  if (unlinked && unlinked != std::errc::file_exists &&
      fs::is_regular_file(fs::symlink_status(from))) {
    fs::copy_file(from, to);
    fs::last_write_time(to, fs::last_write_time(from));
  }
}

EarlierAttempt attempt_from(const fs::path& folder, const fs::path& relative) try {
  const auto marker = marker_in(folder);
  return {relative, marker.value("verdict", ""), marker.value("started", ""),
          marker.value("reasons", std::vector<std::string>())};
} catch (const Json::exception&) {
  return {relative};
}

tl::unexpected<Error> cannot_arrange(const fs::path& folder, const fs::filesystem_error& error) {
  return failure(fmt::format("cannot write {}: {}", folder.string(), error.code().message()),
                 Blame::host);
}

}  // namespace

Result<std::string> CaseFolder::make_room() const try {
  fs::create_directories(path_);
  if (!fs::exists(path_ / marker_name) && !fs::is_empty(path_)) {
    return failure(
        fmt::format("{} holds files that are not a case's; choose another --out", path_.string()));
  }
  auto cleared = clear_attempt(path_);
  return replace_file(path_ / marker_name, "").map([&] { return std::move(cleared); });
} catch (const fs::filesystem_error& error) {
  return cannot_arrange(path_, error);
}

void CaseFolder::close(const CaseResult& result) const try {
  [[maybe_unused]] const auto written =
      replace_file(path_ / marker_name, dump({{"verdict", name_of(result.verdict)},
                                              {"started", result.started},
                                              {"reasons", result.reasons},
                                              {"files", stamps_of_attempt(path_)}}));
} catch (const fs::filesystem_error&) {
  return;
}

void CaseFolder::overrule(const CaseResult& result) const {
  if (result.verdict == Verdict::pass) {
    return;
  }
  auto marker = marker_in(path_);
  if (marker["verdict"] == name_of(Verdict::pass) && marker["started"] == result.started) {
    marker["verdict"] = name_of(result.verdict);
    marker["reasons"] = result.reasons;
    [[maybe_unused]] const auto written = replace_file(path_ / marker_name, dump(marker));
  }
}

Result<std::string> CaseFolder::adopt(const fs::path& from) const try {
  auto cleared = are_one_attempt(path_, from) ? Result<std::string>("") : make_room();
  if (!cleared) {
    return cleared;
  }
  std::set<fs::path> attempts;
  for (const auto& [number, attempt] : attempts_in(from)) {
    const auto& theirs = *attempts.insert(attempt).first;
    if (std::ranges::none_of(attempts_in(path_), [&](const auto& ours) {
          return are_one_attempt(ours.second, theirs);
        })) {
      bring(theirs, new_attempt_in(path_));
    }
  }
  for (const auto& entry : fs::directory_iterator(from)) {
    if (!attempts.contains(entry.path())) {
      bring(entry.path(), path_ / entry.path().filename());
    }
  }
  return replace_file(path_ / marker_name, dump(marker_in(from))).and_then([&] { return cleared; });
} catch (const fs::filesystem_error& error) {
  return cannot_arrange(path_, error);
}

std::vector<EarlierAttempt> CaseFolder::earlier_attempts() const try {
  std::vector<EarlierAttempt> attempts;
  if (fs::exists(path_ / marker_name)) {
    for (const auto& [number, attempt] : attempts_in(path_)) {
      attempts.push_back(attempt_from(attempt, folder_ / attempt.filename()));
    }
  }
  return attempts;
} catch (const fs::filesystem_error&) {
  return {};
}

std::vector<EarlierAttempt> CaseFolder::attempts_to_keep() const {
  auto attempts = earlier_attempts();
  if (std::error_code absent; fs::exists(path_ / marker_name, absent)) {
    if (auto last = attempt_from(path_, folder_); last.verdict != name_of(Verdict::pass)) {
      attempts.push_back(std::move(last));
    }
  }
  return attempts;
}

}  // namespace orrery::campaign

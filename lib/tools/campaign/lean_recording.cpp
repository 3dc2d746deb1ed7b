#include "orrery/campaign/lean_recording.hpp"

#include <fstream>
#include <map>
#include <set>

#include <sys/mman.h>

#include "orrery/campaign/evidence.hpp"
#include "orrery/run_file/run_reader.hpp"
#include "orrery/system/child_process.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

/// Ticks times models. To record everything of more would take minutes, and gigabytes.
constexpr std::int64_t max_steps_recorded_whole = 10'000'000;

/// ": " and the line in which a replay says what went wrong, if it got that far.
std::string complaint_in(const Descriptor& output) {
  std::ifstream lines("/proc/self/fd/" + std::to_string(output.get()));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("differs ") || line.starts_with("error: ") ||
        line.starts_with("no verdict") || line.starts_with("The models were kept from")) {
      return ": " + line;
    }
  }
  return "";
}

Result<> record_again(const fs::path& run_file, std::string_view recording,
                      const std::string& draft, const Deadline& deadline) {
  const Descriptor output(memfd_create("orrery-replay", MFD_CLOEXEC));
  if (!output) {
    return failure("its replay cannot be started: " + errno_text());
  }
  auto replay = ChildProcess::start({sibling_program("orrery"), "replay", "--record=" + draft,
                                     "--set=" + std::string(recording), "--", run_file},
                                    {}, {output.get(), -1}, {.takes_its_group_along = true});
  if (!replay) {
    return failure(replay.error());
  }
  while (!replay->fate(std::chrono::milliseconds(20))) {
    if (deadline.has_passed()) {
      return failure(deadline.is_interrupted() ? "its replay was interrupted"
                                               : "its replay did not end within the timeout");
    }
  }
  if (!replay->has_succeeded()) {
    return failure("its replay " + replay->fate().value_or("") + complaint_in(output));
  }
  return {};
}

/// The lean file is kept, as only it has the log of requests and the timing of the case itself.
Result<> put_in_place(const fs::path& draft, const fs::path& run_file) {
  const auto kept = fs::path(run_file).replace_extension("lean" + run_file.extension().string());
  std::error_code error;
  fs::copy_file(run_file, kept, error);
  if (!error) {
    fs::rename(draft, run_file, error);
  }
  return error ? failure("it cannot be replaced: " + error.message()) : Result<>();
}

/// If it fails, the file is as it was.
Result<> replace_by_replay(const fs::path& run_file, std::string_view recording,
                           const Deadline& deadline) {
  const auto draft = run_file.string() + ".new";
  // A file that has lost something stays, to show that.
  auto outcome = check_recording(run_file)
                     .and_then([&] { return record_again(run_file, recording, draft, deadline); })
                     .and_then([&] { return check_recording(draft); })
                     .and_then([&] { return put_in_place(draft, run_file); });
  for (std::error_code absent; const auto& leftover : {draft, draft + "-journal"}) {
    fs::remove(leftover, absent);
  }
  return outcome;
}

bool is_long(const fs::path& run_file, const BenchRecord& bench) {
  const auto reader = RunReader::open(run_file);
  return reader && reader->info().end.ticks * std::ssize(bench.models) > max_steps_recorded_whole;
}

/// For each run in which a check did not pass, the parameters of those checks.
std::map<std::size_t, std::set<std::string>> troubles_by_run(const std::vector<Check>& checks) {
  std::map<std::size_t, std::set<std::string>> troubles;
  for (const auto& check : checks) {
    if (check.verdict != Verdict::pass) {
      if (auto& names = troubles[check.run]; check.is_parameter) {
        names.insert(check.name);
      }
    }
  }
  return troubles;
}

}  // namespace

void record_failures_in_full(std::span<const fs::path> run_files, const Deadline& deadline,
                             CaseResult& result) {
  for (const auto& [run, names] : troubles_by_run(result.checks)) {
    if (run >= run_files.size()) {
      return;
    }
    const auto& file = run_files[run];
    const bool is_narrow = is_long(file, result.bench);
    if (is_narrow && names.empty()) {
      continue;
    }
    const auto recording = is_narrow ? "record=" + dump({{"parameters", names}, {"buses", false}})
                                     : std::string(whole_recording);
    const auto name = file.filename().string();
    if (const auto filled = replace_by_replay(file, recording, deadline); !filled) {
      result.notes.push_back("there are no samples in " + name + ", as " + filled.error().message);
    } else if (is_narrow) {
      result.notes.push_back("the run is long, so " + name + " has samples only of what failed");
    } else if (name == fs::path(result.run_file).filename()) {
      result.is_lean = false;
    }
  }
}

}  // namespace orrery::campaign

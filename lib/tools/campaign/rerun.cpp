#include "orrery/campaign/rerun.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "orrery/campaign/provenance.hpp"
#include "orrery/campaign/report_folder.hpp"

namespace orrery::campaign {
namespace {

constexpr std::size_t max_changes_told = 10;

std::string bench_of(const Report& report) {
  return std::filesystem::path(report.scenario).lexically_normal().string() +
         (report.socket.empty() ? "" : " with --socket " + report.socket);
}

/// Tells what has changed since an earlier report's passes were made.
class Changes {
 public:
  Changes(const Report& earlier, const Report& next) {
    if (earlier.build.empty()) {
      of_all_ = "the report does not say what its passes were made from";
    } else if (earlier.build != next.build) {
      of_all_ = "Orrery is another build";
    } else if (earlier.budget != next.budget) {
      of_all_ = "the budget has changed";
    }
  }

  /// Empty if there is nothing. `next` has not been run, and its only source is its procedure.
  std::string since(const CaseResult& pass, const CaseResult& next) {
    if (!of_all_.empty()) {
      return of_all_;
    }
    if (!pass.bench.joined_at.empty()) {
      return "a run that was joined is never as it was";
    }
    if (std::ranges::count(pass.sources, source_key::scenario, &Source::key) == 0) {
      return "the daemon did not say what it had loaded";
    }
    for (const auto& source : pass.sources) {
      if (source.hash.empty()) {
        return source.path + " cannot be compared";
      }
      if (hash_of(source) != source.hash) {
        return source.path + (source.hash == "absent" ? " has appeared" : " has changed");
      }
    }
    const bool is_same = std::ranges::count(pass.sources, next.sources.at(0)) > 0;
    return is_same ? "" : next.file + " is another file";
  }

 private:
  const std::string& hash_of(const Source& source) {
    const auto [known, is_new] = hashes_.try_emplace({source.key, source.path});
    if (is_new) {
      known->second = present_hash(source);
    }
    return known->second;
  }

  std::string of_all_;
  std::map<std::pair<std::string, std::string>, std::string> hashes_;  ///< By key and path.
};

/// Leaving a procedure off the command line must not turn the report green.
void keep_unnamed_troubles(Report& earlier, Report& next) {
  std::set<std::string> named;
  for (const auto& result : next.cases) {
    named.insert(result.name);
  }
  std::map<std::string, Totals> by_file;
  const auto is_gone = [](const std::string& file) {
    std::error_code unknown;
    return !file.empty() && !std::filesystem::exists(file, unknown) && !unknown;
  };
  for (auto& result : earlier.cases) {
    if (result.verdict == Verdict::pass || named.contains(result.name)) {
      continue;
    }
    by_file[result.file].add(result.verdict);
    if (is_gone(result.file)) {
      continue;
    }
    const auto listed =
        std::ranges::find(earlier.procedures, result.procedure, &ListedProcedure::name);
    if (!result.has_begun && listed != earlier.procedures.end()) {
      result.requirements = listed->requirements;
    }
    next.kept.push_back(result.name);
    next.cases.push_back(std::move(result));
  }
  for (const auto& [file, totals] : by_file) {
    next.notes.push_back(fmt::format(
        "the earlier result of {1} ({0}) {2}", totals.describe(),
        file.empty() ? "a missing shard" : file,
        is_gone(file) ? "is dropped from the report, as that file is gone"
                      : "still counts, though this campaign lacks it; run it again, or leave out "
                        "--rerun-failed"));
  }
}

void note_rerun(Report& next, const std::map<std::string, std::size_t>& passes_by_change) {
  if (!next.kept.empty()) {
    next.notes.push_back(
        fmt::format("the results of {} of the {} cases are kept from an earlier run",
                    next.kept.size(), next.cases.size()));
  }
  std::size_t told = 0;
  for (const auto& [change, passes] : passes_by_change) {
    if (++told <= max_changes_told) {
      next.notes.push_back(fmt::format("{} earlier {} not kept, as {}", passes,
                                       passes == 1 ? "pass is" : "passes are", change));
    }
  }
}

}  // namespace

Result<Report> report_to_rerun(const std::filesystem::path& out, const Report& next) {
  auto earlier = ReportFolder::read(out);
  if (earlier && bench_of(*earlier) != bench_of(next)) {
    return failure(fmt::format("the report in {} is of {}, not of {}; leave out --rerun-failed",
                               out.string(), bench_of(*earlier), bench_of(next)));
  }
  return earlier;
}

void carry_over(Report earlier, Report& next, std::vector<std::size_t>& to_run) {
  const auto planned = next.cases.size();
  keep_unnamed_troubles(earlier, next);
  std::map<std::string, CaseResult*> attempt_of;
  for (auto& attempt : earlier.cases) {
    attempt_of[attempt.name] = &attempt;
  }
  std::set<std::size_t> pending(to_run.begin(), to_run.end());
  Changes changes(earlier, next);
  std::map<std::string, std::size_t> passes_by_change;
  for (std::size_t position = 0; position < planned; ++position) {
    auto& result = next.cases[position];
    auto* attempt = attempt_of[result.name];
    if (attempt == nullptr || attempt->parameters != result.parameters ||
        attempt->set != result.set) {
      continue;
    }
    const bool has_passed = attempt->verdict == Verdict::pass;
    const auto change = has_passed ? changes.since(*attempt, result) : "";
    if (has_passed ? change.empty() : !pending.contains(position)) {
      result = std::move(*attempt);
      pending.erase(position);
      next.kept.push_back(result.name);
      continue;
    }
    if (has_passed) {
      ++passes_by_change[change];
    }
    result.earlier_verdicts = attempt->earlier_verdicts;
    if (!attempt->started.empty()) {
      result.earlier_verdicts.push_back(attempt->verdict);
    }
  }
  to_run.assign(pending.begin(), pending.end());
  note_rerun(next, passes_by_change);
}

}  // namespace orrery::campaign

#include "orrery/testing/rerun.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "orrery/testing/report_folder.hpp"

namespace orrery::campaign {
namespace {

std::string bench_of(const Report& report) {
  return std::filesystem::path(report.scenario).lexically_normal().string() +
         (report.socket.empty() ? "" : " with --socket " + report.socket);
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
  std::map<std::string, CaseResult*> attempt_of;
  for (auto& attempt : earlier.cases) {
    attempt_of[attempt.name] = &attempt;
  }
  std::set<std::size_t> pending(to_run.begin(), to_run.end());
  std::size_t kept = 0;
  bool has_scenario_changed = false;
  for (std::size_t position = 0; position < next.cases.size(); ++position) {
    auto& result = next.cases[position];
    auto* attempt = attempt_of[result.name];
    if (attempt == nullptr || attempt->parameters != result.parameters ||
        attempt->set != result.set) {
      continue;
    }
    if (attempt->verdict == Verdict::pass ? attempt->file_hash == result.file_hash
                                          : !pending.contains(position)) {
      has_scenario_changed = has_scenario_changed || attempt->scenario_hash != result.scenario_hash;
      result = std::move(*attempt);
      pending.erase(position);
      ++kept;
      continue;
    }
    result.earlier_verdicts = attempt->earlier_verdicts;
    if (!attempt->started.empty()) {
      result.earlier_verdicts.push_back(attempt->verdict);
    }
  }
  to_run.assign(pending.begin(), pending.end());
  if (kept > 0) {
    next.notes.push_back(fmt::format(
        "the results of {} of the {} cases are kept from an earlier run{}", kept, next.cases.size(),
        has_scenario_changed ? ", although the scenario has been edited since" : ""));
  }
}

}  // namespace orrery::campaign

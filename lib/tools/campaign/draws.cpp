#include "orrery/campaign/draws.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

namespace orrery::campaign {
namespace {

constexpr std::string_view vary_key = "monte_carlo.vary.";

/// Only a script that has run to its end has read all that it would.
bool has_every_reader_run(const Report& report) {
  std::set<std::string_view> passed;
  for (const auto& result : report.cases) {
    if (result.started.empty()) {
      return false;
    }
    if (result.verdict == Verdict::pass) {
      passed.insert(result.procedure);
    }
  }
  return report.cases.size() == report.cases_in_campaign &&
         passed.size() == report.procedures.size();
}

void judge_unread(Report& report, std::vector<std::string>& notes) {
  std::set<std::string> unread(report.script_parameters.begin(), report.script_parameters.end());
  for (const auto& result : report.cases) {
    for (const auto& name : result.parameters_read) {
      unread.erase(name);
    }
  }
  const bool is_certain = has_every_reader_run(report);
  for (const auto& name : unread) {
    if (!is_certain) {
      notes.push_back(fmt::format("{}{} has no set, and no case here read it", vary_key, name));
      continue;
    }
    const auto reason = fmt::format(
        "{0}{1} is drawn, but nothing reads it; give it a set, or use sim.parameters.{1} in a "
        "procedure",
        vary_key, name);
    for (auto& result : report.cases) {
      result.verdict = result.verdict == Verdict::pass ? Verdict::error : result.verdict;
      if (std::ranges::count(result.reasons, reason) == 0) {  // One that was kept has it.
        result.reasons.push_back(reason);
      }
    }
  }
}

void note_repeats(const Report& report, std::vector<std::string>& notes) {
  struct Runs {
    std::size_t passes = 0;
    std::set<std::string> distinct;
  };
  std::map<std::string_view, Runs> by_procedure;
  for (const auto& result : report.cases) {
    if (result.number > 0 && result.verdict == Verdict::pass) {
      auto run = result.digest;
      for (const auto& check : result.checks) {
        run += dump({check.expected, check.actual});
      }
      auto& runs = by_procedure[result.procedure];
      ++runs.passes;
      if (runs.distinct.size() < 2) {
        runs.distinct.insert(std::move(run));
      }
    }
  }
  for (const auto& [procedure, runs] : by_procedure) {
    if (runs.passes > 1 && runs.distinct.size() == 1) {
      notes.push_back(
          fmt::format("the {} draws of {} that passed are one run, and count as one test: nothing "
                      "that was drawn changed an output or a check",
                      runs.passes, procedure));
    }
  }
}

}  // namespace

std::vector<std::string> judge_draws(Report& report) {
  std::vector<std::string> notes;
  judge_unread(report, notes);
  note_repeats(report, notes);
  return notes;
}

bool is_about_the_draws(std::string_view reason) {
  return reason.starts_with(vary_key) && reason.ends_with(" in a procedure");
}

}  // namespace orrery::campaign

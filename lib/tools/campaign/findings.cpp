#include "orrery/campaign/findings.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::campaign {
namespace {

/// A script's string may hold half a character, which JSON.stringify() escapes and no UTF-8 can
/// hold. It does not escape whole ones.
std::string without_surrogates(std::string_view line) {
  std::string text(line);
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (const auto escape = std::string_view(text).substr(at, 6);
        escape >= R"(\ud800)" && escape <= R"(\udfff)") {
      text.replace(at, escape.size(), R"(\ufffd)");
    }
  }
  return text;
}

}  // namespace

Findings::Findings(CaseResult start) : result(std::move(start)) {
  std::error_code unknown;
  procedure_ = std::filesystem::weakly_canonical(result.file, unknown);
}

std::string Findings::helper_name(const std::filesystem::path& file) const {
  return file == procedure_ ? "" : file.lexically_proximate(procedure_.parent_path());
}

std::string Findings::place_in(const std::string& file, int line, const std::string& time) const {
  return place_text(file == procedure_ ? procedure_.filename().string() : helper_name(file), line,
                    time);
}

void Findings::add(std::vector<std::string>& reasons, std::string reason) {
  if (reasons.size() < max_reasons) {
    reasons.push_back(std::move(reason));
  }
}

void Findings::read_line(std::string_view line) try {
  // A line that is not JSON gives a null, which is no event.
  add_event(without_nulls(parse_request(without_surrogates(line)).map(plain).value_or(Json())));
} catch (const Json::exception&) {
  script_broke("the procedure reported something that cannot be read: " + quoted(line));
}

void Findings::add_event(const Json& event) {
  const auto kind = event.at("event").get<std::string>();
  const auto time = event.value("time", "");
  const auto line = event.value("line", 0);
  const auto file = event.value("file", "");
  const auto helper = helper_name(file);
  if (line > 0) {
    last_place_ = fmt::format("; it was last heard of at line {}{}{}", line,
                              helper.empty() ? "" : " of " + helper,
                              time.empty() ? "" : ", at " + time + " s");
  }
  if (event.value("qualifies", false)) {
    add(result.notes, event.value("text", ""));
  }
  if (kind == "begin") {
    result.has_begun = true;
    result.description = event.value("description", "");
    result.requirements = event.value("requirements", result.requirements);
    result.budget = event.value("budget", result.budget);
  } else if (kind == "end") {
    has_ended_ = true;
    script_files = event.value("files", script_files);
    script_listings = event.value("listings", script_listings);
    script_probes = event.value("probes", script_probes);
    result.parameters_read = event.value("parameters_read", result.parameters_read);
  } else if (kind == "check") {
    add_check(parse_check(event));
  } else if (kind == "error") {
    script_broke(place_in(file, line, time) + event.value("message", ""));
  } else if (result.log.size() < max_listed) {
    result.log.push_back(
        {kind, event.value(kind == "step" ? "name" : "text", ""), time, line, helper});
  } else {
    ++unlisted_;
  }
}

void Findings::add_check(Check check) {
  check.helper = helper_name(check.file);
  if (check.verdict == Verdict::invalid) {
    auto reason =
        fmt::format("{}the check of {} gave {}, but does not count",
                    place_in(check.file, check.line, check.time), check.name, name_of(check.raw));
    for (const auto& because : check.invalid_because) {
      reason += (&because == check.invalid_because.data() ? ": " : "; ") + because;
    }
    add(doubts_, std::move(reason));
  } else if (check.verdict != Verdict::pass) {
    // Its message has the time, and the expected and the actual value.
    add(check.verdict == Verdict::fail ? failures_ : script_faults_,
        place_in(check.file, check.line, "") + check.message);
  }
  if (result.checks.size() < max_listed + (check.verdict == Verdict::pass ? 0 : max_reasons)) {
    result.checks.push_back(std::move(check));
  } else {
    ++unlisted_;
  }
}

CaseResult Findings::conclude() && {
  if (simulator_faults_.empty() && script_faults_.empty()) {
    if (!has_ended_) {
      script_broke("the procedure did not reach its end" + last_place_);
    } else if (result.checks.empty()) {
      script_broke("the procedure checked nothing; add an `await sim.expect(...)`");
    }
  }
  if (unlisted_ > 0) {
    result.notes.push_back(
        fmt::format("{} checks and log entries beyond the first {} were judged, but are not listed",
                    unlisted_, max_listed));
  }
  result.verdict = Verdict::pass;
  for (const auto& [reasons, verdict] : {std::pair{&simulator_faults_, Verdict::error},
                                         {&failures_, Verdict::fail},
                                         {&script_faults_, Verdict::error},
                                         {&doubts_, Verdict::invalid}}) {
    if (result.reasons.empty() && !reasons->empty()) {
      result.verdict = verdict;
    }
    result.reasons.insert(result.reasons.end(), reasons->begin(), reasons->end());
  }
  return std::move(result);
}

}  // namespace orrery::campaign

#include "orrery/campaign/junit.hpp"

#include <set>

#include <fmt/format.h>

#include "orrery/campaign/markup.hpp"

namespace orrery::campaign {
namespace {

std::string junit_seconds(double seconds) {
  return fmt::format("{:.3f}", seconds);
}

/// All that qualifies a case's verdict, a line for each.
std::string junit_remarks(const CaseResult& result, bool is_kept) {
  std::string text;
  if (is_kept) {
    text += fmt::format("kept: the result is from the run of {}\n", result.started);
  }
  if (!result.bench.joined_at.empty()) {
    text += fmt::format("note: it joined a run that was at {} s\n", result.bench.joined_at);
  }
  if (!result.earlier_verdicts.empty()) {
    text += fmt::format("earlier verdicts: {}\n", verdicts_text(result.earlier_verdicts));
  }
  for (const auto& attempt : result.earlier_attempts) {
    text += fmt::format("earlier attempt in {}: {}\n", attempt.folder, attempt.describe());
  }
  if (!result.budget.empty()) {
    text += fmt::format("bench budget: {}\n", dump(result.budget));
  }
  for (const auto& note : result.notes) {
    text += fmt::format("note: {}\n", note);
  }
  for (const auto& warning : result.warnings) {
    text +=
        fmt::format("warning: {} ({}, count {})\n", warning.message, warning.kind, warning.count);
  }
  return text;
}

/// The same for the campaign as a whole.
std::string junit_remarks(const Report& report) {
  std::string text;
  for (const auto& note : report.all_notes()) {
    text += fmt::format("note: {}\n", note);
  }
  std::set<std::string_view> listed;
  for (const auto& result : report.cases) {
    listed.insert(result.procedure);
  }
  for (const auto& procedure : report.procedures) {
    text += listed.contains(procedure.name) ? "" : "left out: " + procedure.name + '\n';
  }
  for (const auto& row : report.matrix()) {
    if (row.status() != name_of(Verdict::pass)) {
      text +=
          fmt::format("requirement {}: {}{}{}\n", row.requirement.id, row.status(),
                      row.left_out.empty() ? "" : "; left out: ", fmt::join(row.left_out, ", "));
    }
  }
  return text;
}

/// GitLab shows an element's text and not its message, so the text has everything.
std::string junit_account(const CaseResult& result) {
  std::string text;
  for (const auto& reason : result.reasons) {
    text += reason + '\n';
  }
  text += result.parameters.empty() ? "" : "parameters: " + dump(result.parameters) + '\n';
  text += result.run_file.empty() ? "" : "replay: " + replay_command(result, "") + '\n';
  return result.repeat.empty() ? text : text + "repeat: " + result.repeat + '\n';
}

Markup junit_case(const Report& report, const CaseResult& result, bool is_kept) {
  const auto remarks = junit_remarks(result, is_kept);
  Markup xml("    <testcase classname=\"{}\" name=\"{}\" time=\"{}\">\n", report.campaign,
             result.name, junit_seconds(result.wall_seconds));
  if (result.verdict != Verdict::pass) {
    // INVALID is an error and not "skipped", which servers count as green.
    const std::string_view element = result.verdict == Verdict::fail ? "failure" : "error";
    xml.add("      <{} type=\"{}\" message=\"{}\">{}</{}>\n", element, name_of(result.verdict),
            result.reasons.empty() ? "" : result.reasons.front(), junit_account(result) + remarks,
            element);
  }
  if (!result.output.empty()) {
    xml.add("      <system-out>{}</system-out>\n", result.output);
  }
  if (!remarks.empty()) {
    xml.add("      <system-err>{}</system-err>\n", remarks);
  }
  return xml.add("    </testcase>\n");
}

}  // namespace

std::string junit_xml(const Report& report) {
  const auto totals = report.totals();
  const Markup counts(R"(name="{}" tests="{}" failures="{}" errors="{}" time="{}")",
                      report.campaign, totals.all(), totals[Verdict::fail],
                      totals[Verdict::error] + totals[Verdict::invalid],
                      junit_seconds(report.wall_seconds));
  // Ant's format has no zone in a time stamp.
  Markup xml(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n"
      "  <testsuite {} skipped=\"0\" timestamp=\"{}\">\n",
      counts, counts, report.started.substr(0, report.started.find('Z')));
  const std::set<std::string_view> kept(report.kept.begin(), report.kept.end());
  for (const auto& result : report.cases) {
    xml.add("{}", junit_case(report, result, kept.contains(result.name)));
  }
  if (const auto remarks = junit_remarks(report); !remarks.empty()) {
    xml.add("    <system-err>{}</system-err>\n", remarks);
  }
  return xml.add("  </testsuite>\n</testsuites>\n").text();
}

}  // namespace orrery::campaign

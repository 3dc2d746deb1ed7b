#include "orrery/testing/junit.hpp"

#include <fmt/core.h>

#include "orrery/testing/markup.hpp"

namespace orrery::campaign {
namespace {

std::string junit_seconds(double seconds) {
  return fmt::format("{:.3f}", seconds);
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

Markup junit_case(const Report& report, const CaseResult& result) {
  Markup xml("    <testcase classname=\"{}\" name=\"{}\" time=\"{}\">\n", report.campaign,
             result.name, junit_seconds(result.wall_seconds));
  if (result.verdict != Verdict::pass) {
    // INVALID is an error and not "skipped", which servers count as green.
    const std::string_view element = result.verdict == Verdict::fail ? "failure" : "error";
    xml.add("      <{} type=\"{}\" message=\"{}\">{}</{}>\n", element, name_of(result.verdict),
            result.reasons.empty() ? "" : result.reasons.front(), junit_account(result), element);
  }
  if (!result.output.empty()) {
    xml.add("      <system-out>{}</system-out>\n", result.output);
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
  for (const auto& result : report.cases) {
    xml.add("{}", junit_case(report, result));
  }
  return xml.add("  </testsuite>\n</testsuites>\n").text();
}

}  // namespace orrery::campaign

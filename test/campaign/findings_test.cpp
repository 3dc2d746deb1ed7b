#include "orrery/campaign/findings.hpp"

#include <gmock/gmock.h>

#include "orrery/campaign/junit.hpp"
#include "orrery/campaign/plot.hpp"
#include "orrery/campaign/procedure_files.hpp"

namespace orrery::campaign {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view passed = R"({"event": "check", "verdict": "PASS", "step": null})";
constexpr std::string_view failed = R"({"event": "check", "verdict": "FAIL", "message": "low"})";
constexpr std::string_view doubted =
    R"({"event": "check", "verdict": "INVALID", "raw": "PASS", "invalid_because": ["2 overruns"]})";
constexpr std::string_view threw = R"({"event": "error", "message": "oops", "line": null})";
constexpr std::string_view ended = R"({"event": "end", "time": "1"})";

Findings findings_from(const std::vector<std::string_view>& lines) {
  Findings findings({});
  for (const auto line : lines) {
    findings.read_line(line);
  }
  return findings;
}

TEST(Findings, ACasePassesOnlyWithACheckAnEndAndNothingAgainstIt) {
  using enum Verdict;
  for (const auto& [lines, verdict] :
       std::vector<std::pair<std::vector<std::string_view>, Verdict>>{
           {{passed, ended}, pass},
           {{}, error},
           {{passed}, error},
           {{ended}, error},
           {{passed, ended, threw}, error},
           {{passed, "{\"event\": \"che", ended}, error},
           {{passed, "[]", ended}, error},
           {{R"({"event": "check", "verdict": "FINE"})", ended}, error},
           {{failed, passed, ended}, fail},
           {{failed, threw, ended}, fail},
           {{doubted, failed, ended}, fail},
           {{doubted, passed, ended}, invalid},
           {{doubted, threw, ended}, error}}) {
    const auto result = findings_from(lines).conclude();
    EXPECT_EQ(result.verdict, verdict) << testing::PrintToString(lines);
    EXPECT_EQ(result.reasons.empty(), verdict == pass);
  }
}

TEST(Findings, AFailureOnABrokenSimulatorIsNoFailureOfWhatWasTested) {
  auto findings = findings_from({failed, ended});
  findings.simulator_broke("it crashed");
  const auto result = std::move(findings).conclude();
  EXPECT_EQ(result.verdict, Verdict::error);
  EXPECT_THAT(result.reasons, testing::ElementsAre("it crashed", "low"));
}

TEST(Findings, AFailureBeyondTheChecksThatAreListedStillCounts) {
  std::vector lines(Findings::max_listed + 5, passed);
  lines.insert(lines.end(), {failed, ended});
  const auto result = findings_from(lines).conclude();
  EXPECT_EQ(result.verdict, Verdict::fail);
  EXPECT_EQ(result.checks.size(), Findings::max_listed + 1);
}

TEST(Junit, AnInvalidCaseIsAnErrorAndNotSkipped) {
  Report report;
  report.cases.push_back(findings_from({doubted, ended}).conclude());
  EXPECT_THAT(junit_xml(report), testing::AllOf(HasSubstr(R"(errors="1")"), HasSubstr("2 overruns"),
                                                HasSubstr(R"(<error type="INVALID")")));
}

TEST(Report, OneOfALaterVersionOrNestedTooDeeplyIsRefused) {
  auto json = report_json({});
  EXPECT_TRUE(parse_report(dump(json)));
  json["version"] = 2;
  EXPECT_THAT(parse_report(dump(json)).error().message, HasSubstr("upgrade"));
  EXPECT_THAT(parse_report(std::string(50'000, '[') + std::string(50'000, ']')).error().message,
              HasSubstr("nested"));
}

TEST(Plot, AFailingValueThatTheRecordingLacksIsDrawnAtItsOwnHeight) {
  Check check;
  check.time = "1.5";
  check.high = 100;
  check.actual = 5000;
  check.samples = Json::parse("[[0, 0], [1, 0]]");
  EXPECT_THAT(plot(check).text(),
              testing::AllOf(HasSubstr(">4000</text>"), HasSubstr(">5000</text>"),
                             HasSubstr("that the recording lacks")));
}

TEST(DeclaredRequirements, OnlyAPlainListIsTakenFromTheText) {
  using List = std::vector<std::string>;
  EXPECT_EQ(declared_requirements("export default () => {};"), List());
  EXPECT_EQ(declared_requirements("export const requirements = [\n'A', \"B]\",\n]\nexport"),
            (List{"A", "B]"}));
  for (const auto* script :
       {"export const requirements = ['A'].concat(more);", "export const requirements = [A];",
        "export const requirements = ['A' + 'B'];", "export const requirements = ['A\\x42'];",
        "export const requirements = []; requirements.push('A');", "export * from './_a.mjs';",
        "export { requirements } from './_a.mjs';", "export const requirements = ['A"}) {
    EXPECT_EQ(declared_requirements(script), std::nullopt) << script;
  }
}

TEST(Plot, AnyNumbersGiveFiniteCoordinates) {
  for (const auto* samples :
       {"[[1, 0]]", "[[0, 5], [1, 5]]", "[[0, 1e308], [1, -1e308], [2, 1]]",
        "[[0, 1e-320], [1, 0]]", "[[0, null], [1, 1], [1, 1.0000000000000002]]"}) {
    Check check;
    check.time = "1";
    check.high = "Infinity";
    check.samples = Json::parse(samples);
    EXPECT_THAT(plot(check).text(),
                testing::AllOf(HasSubstr("<svg"), Not(HasSubstr("nan")), Not(HasSubstr("inf"))))
        << samples;
  }
}

}  // namespace
}  // namespace orrery::campaign

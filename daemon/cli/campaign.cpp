// orrery test, orrery campaign and orrery merge.

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/console_log.hpp"
#include "daemon/registry.hpp"
#include "orrery/campaign/draws.hpp"
#include "orrery/campaign/merge.hpp"
#include "orrery/campaign/runner.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

using campaign::shell_word;
using campaign::Verdict;

constexpr std::int64_t max_jobs = 256;
constexpr std::size_t max_troubles_told = 10;
constexpr std::size_t max_reasons_told = 5;

constexpr Argument out_argument{"--out", Argument::Count::one, "The folder for the reports", "DIR"};

std::vector<Argument> with_test_options(std::vector<Argument> arguments) {
  using enum Argument::Count;
  arguments.insert(
      arguments.end(),
      {out_argument,
       set_argument,
       {"--filter", any, "Only the cases of this name, which may have *", "NAME"},
       {"--rerun-failed", flag, "Keep what passed in --out's report, and run the rest"},
       {"--jobs", optional, "How many cases at once; by default, one for each CPU", "N"},
       {"--shard", optional, "Only the I-th of N parts, for orrery merge", "I/N"},
       {"--timeout", optional, "The wall time for each case", "TIME"},
       {"--record-all", flag, "Record every parameter at every tick, of cases that pass too"},
       {"--arm", flag, "Let real devices transmit and drive their lines"},
       {"--reset", flag, "With --socket: stop a run that is under way, rather than join it"}});
  return arguments;
}

/// Reads each value of an option with `parse`, and hands it to `take`.
template <class Parse, class Take>
void read_option(const Arguments& arguments, std::string_view name, Parse parse, Take take) {
  for (const auto& text : arguments.all(name)) {
    const auto value = parse(text);
    if (!value) {
      throw RpcError{RpcCode::invalid_params, fmt::format("{}: {}", name, value.error().message)};
    }
    take(*value);
  }
}

Result<std::int64_t> parse_jobs(std::string_view text) {
  const auto jobs = parse_integer(text).value_or(0);
  if (jobs < 1 || jobs > max_jobs) {
    return failure(fmt::format("{} is not a number from 1 to {}", quoted(text), max_jobs));
  }
  return jobs;
}

Result<Duration> parse_timeout(std::string_view text) {
  const auto timeout = parse_duration(text);
  return timeout && *timeout <= Duration::zero() ? failure("expected more than 0") : timeout;
}

campaign::CampaignRequest read_request(campaign::Campaign what, const Arguments& arguments) {
  campaign::CampaignRequest request{
      std::move(what), {arguments.all("--filter")}, arguments.one("--out")};
  std::ranges::copy(arguments.all("--set"), std::back_inserter(request.campaign.overrides));
  request.campaign.records_all = request.campaign.records_all || arguments.has("--record-all");
  request.arms = arguments.has("--arm");
  request.reruns_failed = arguments.has("--rerun-failed");
  request.resets = arguments.has("--reset");
  // Never $ORRERY_SOCKET: a test at the desk must not find its way to the rack unasked.
  if (arguments.has("--socket")) {
    request.socket = arguments.one("--socket");
  } else if (request.resets) {
    throw RpcError{RpcCode::invalid_params,
                   "--reset needs --socket; without that, every case begins afresh anyway"};
  }
  read_option(arguments, "--jobs", parse_jobs, [&](auto jobs) { request.jobs = jobs; });
  read_option(arguments, "--shard", campaign::parse_shard,
              [&](const auto& shard) { request.selection.shard = shard; });
  read_option(arguments, "--case", parse_integer,
              [&](auto number) { request.selection.numbers.push_back(number); });
  read_option(arguments, "--timeout", parse_timeout,
              [&](auto timeout) { request.campaign.timeout = timeout; });
  return request;
}

/// The options that make a case what it is. Not --arm: that is for a person to type each time.
std::string options_to_repeat(const Arguments& arguments) {
  std::string text;
  for (const auto* name : {"--set", "--timeout", "--socket"}) {
    for (const auto& value : arguments.all(name)) {
      text += fmt::format(" {} {}", name, shell_word(value));
    }
  }
  return text + " --out repeat";
}

std::string describe_progress(const campaign::CampaignProgress& progress) {
  const auto done = progress.done.all();
  const auto elapsed = to_seconds(progress.elapsed);
  auto text = fmt::format("{} of {}  {:.0f} s", done, progress.cases, elapsed);
  if (done > 0) {
    text += fmt::format(
        ", about {:.0f} s to go  {}",
        elapsed / static_cast<double>(done) * static_cast<double>(progress.cases - done),
        progress.done.describe());
  }
  for (const auto& name : progress.running) {
    text += (&name == progress.running.data() ? "  running " : ", ") + name;
  }
  return text;
}

std::string describe_trouble(const campaign::CaseResult& result, const std::filesystem::path& out) {
  auto text = fmt::format("{} {}\n", name_of(result.verdict), printable(result.name));
  for (std::size_t index = 0; index < std::min(result.reasons.size(), max_reasons_told); ++index) {
    if (!campaign::is_about_the_draws(result.reasons[index])) {
      text += "  " + printable(result.reasons[index]) + '\n';
    }
  }
  for (const auto& note : result.notes) {
    text += "  note: " + printable(note) + '\n';
  }
  if (result.number > 0 && !result.started.empty()) {
    text += "  repeat: " + printable(result.repeat) + '\n';
  }
  if (!result.run_file.empty()) {
    text += "  replay: " + printable(replay_command(result, out)) + '\n';
  }
  return text + '\n';
}

/// Whether the case passed as it ended, and only the campaign's end made it an ERROR.
bool is_overruled(const campaign::CaseResult& result) {
  return !result.reasons.empty() && campaign::is_about_the_draws(result.reasons.front());
}

/// Their reasons are the campaign's, and are told once.
std::string describe_overruled(const campaign::Report& report) {
  std::size_t cases = 0;
  std::set<std::string> reasons;
  for (const auto& result : report.cases) {
    if (is_overruled(result)) {
      ++cases;
      reasons.insert(result.reasons.begin(), result.reasons.end());
    }
  }
  if (cases == 0) {
    return "";
  }
  auto text = fmt::format("ERROR in place of PASS, for {} of the cases\n", cases);
  for (const auto& reason : reasons) {
    text += "  " + printable(reason) + '\n';
  }
  return text + '\n';
}

/// Those that were not run come last, and one speaks for all: they must not crowd a failure out.
std::string describe_troubles(const campaign::Report& report, const std::filesystem::path& out) {
  std::string text;
  std::size_t troubles = 0;
  std::vector<const campaign::CaseResult*> not_run;
  for (const auto& result : report.cases) {
    if (result.started.empty()) {
      not_run.push_back(&result);
    } else if (result.verdict != Verdict::pass && !is_overruled(result) &&
               ++troubles <= max_troubles_told) {
      text += describe_trouble(result, out);
    }
  }
  if (troubles > max_troubles_told) {
    text += fmt::format("{} more did not pass.\n\n", troubles - max_troubles_told);
  }
  if (!not_run.empty()) {
    text += describe_trouble(*not_run.front(), out);
  }
  if (not_run.size() > 1) {
    text += fmt::format("In all, {} cases were not run.\n\n", not_run.size());
  }
  return text;
}

std::string describe_report(const campaign::Report& report, const std::filesystem::path& out) {
  auto text = describe_troubles(report, out) + describe_overruled(report);
  text += fmt::format("{}: {}", printable(report.campaign), report.totals().describe());
  const auto matrix = report.matrix();
  for (const auto& [status, words] : {std::pair{std::string_view("UNCOVERED"), "no case covers"},
                                      {"PARTIAL", "are only partly tested"}}) {
    if (const auto count = std::ranges::count(matrix, status, &campaign::Coverage::status);
        count > 0) {
      text += fmt::format("; requirements that {}: {}", words, count);
    }
  }
  return text + fmt::format("\nreport: {}\n", printable((out / "report.html").string()));
}

int tell_report(const campaign::Report& report, const std::filesystem::path& out, Output& output) {
  return output.report(
      output.as_json() ? report_json(report) : Json(),
      [&](const Json& /*unused*/) { return describe_report(report, out); },
      report.has_passed() ? 0 : static_cast<int>(Blame::run));
}

int run_and_report(const campaign::CampaignRequest& request, Output& output) {
  allow_many_descriptors();
  ConsoleLog log(ConsoleLog::Mode::never_waits);
  const campaign::Callbacks callbacks{
      [&](const std::string& line) { log.write({.message = line}); },
      [&](const campaign::CaseResult& result) {
        log.write({.message = fmt::format("{:<7} {}  ({:.2f} s)", name_of(result.verdict),
                                          result.name, result.wall_seconds)});
      },
      [&](const campaign::CampaignProgress& progress) {
        log.show_progress(describe_progress(progress));
      }};
  const auto report = campaign::run(request, built_in_registry(), callbacks);
  log.show_progress("");
  log.flush(std::chrono::seconds(1));
  return report ? tell_report(*report, request.out, output) : output.fail(report.error());
}

int run_test(const Arguments& arguments, Output& output) {
  const std::filesystem::path scenario = arguments.one("SCENARIO");
  auto request = read_request({scenario.stem(), scenario}, arguments);
  for (const auto& path : arguments.all("PROCEDURE")) {
    value_or_refuse(request.campaign.add_procedures(path));
  }
  request.repeat = [&](const campaign::Case& test) {
    return fmt::format("orrery test {} {}{}", shell_word(scenario.string()),
                       shell_word(test.procedure.file.string()), options_to_repeat(arguments));
  };
  return run_and_report(request, output);
}

int run_campaign(const Arguments& arguments, Output& output) {
  Mistakes mistakes;
  auto what = campaign::read_campaign(arguments.one("FILE"), mistakes);
  if (!what) {
    return output.fail(rpc_error(mistakes.sorted()));
  }
  auto request = read_request(std::move(*what), arguments);
  auto options = options_to_repeat(arguments);
  if (arguments.has("--scenario")) {
    request.campaign.scenario = arguments.one("--scenario");
    options.insert(0, " --scenario " + shell_word(arguments.one("--scenario")));
  }
  request.repeat = [&](const campaign::Case& test) {
    return fmt::format("orrery campaign {} --filter {}{}{}", shell_word(arguments.one("FILE")),
                       shell_word(test.procedure.name),
                       test.number > 0 ? fmt::format(" --case {}", test.number) : "", options);
  };
  return run_and_report(request, output);
}

int run_merge(const Arguments& arguments, Output& output) {
  const auto given = arguments.all("SHARD");
  const std::vector<std::filesystem::path> folders(given.begin(), given.end());
  ConsoleLog log;
  const auto report = value_or_refuse(campaign::merge(
      folders, arguments.one("--out"), [&](const auto& line) { log.write({.message = line}); }));
  for (const auto& note : report.notes) {
    log.write({.message = "note: " + note});
  }
  return tell_report(report, arguments.one("--out"), output);
}

}  // namespace

std::vector<Subcommand> campaign_commands() {
  using enum Argument::Count;
  return {{"test", "Run test procedures on a scenario, and write the reports",
           with_test_options({scenario_argument,
                              {"PROCEDURE", any, "One or more .mjs files, or folders of them"}}),
           run_test},
          {"campaign", "Run the cases of a campaign file, and write the reports",
           with_test_options(
               {{"FILE", one, "The campaign file"},
                {"--scenario", optional, "Use this in place of the campaign's scenario", "FILE"},
                {"--case", any, "Only the Monte Carlo draw of this number", "N"}}),
           run_campaign},
          {"merge",
           "Join the reports of a campaign's shards",
           {{"SHARD", any, "The --out folder of each shard"}, out_argument},
           run_merge}};
}

}  // namespace orrery

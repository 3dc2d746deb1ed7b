// The commands that read run files: info, diff and export.

#include <algorithm>
#include <array>
#include <cmath>
#include <list>

#include <fmt/format.h>

#include "daemon/cli/output_file.hpp"
#include "daemon/cli/run_file_records.hpp"
#include "daemon/cli/run_file_views.hpp"
#include "daemon/console_log.hpp"
#include "daemon/registry.hpp"
#include "orrery/capture/export_traffic.hpp"
#include "orrery/compare/diff.hpp"
#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/export/export.hpp"
#include "orrery/mil1553_export/export_chapter10.hpp"
#include "orrery/rpc/label_json.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
namespace {

RpcError bad_option(std::string_view option, const std::string& what) {
  return {RpcCode::invalid_params, fmt::format("{}: {}", option, what)};
}

TimeRange range_options(const Arguments& arguments) {
  const auto time_or = [&](std::string_view option, SimTime otherwise) {
    if (!arguments.has(option)) {
      return otherwise;
    }
    const auto time = parse_duration(arguments.one(option));
    if (!time) {
      throw bad_option(option, time.error().message);
    }
    return SimTime(*time);
  };
  const TimeRange range{time_or("--from", TimeRange().from), time_or("--to", TimeRange().to)};
  if (range.to < range.from) {
    throw bad_option("--to", "it lies before --from");
  }
  return range;
}

ParameterChoice choice_options(const Arguments& arguments) {
  return {arguments.all("--name"), arguments.all("--ignore")};
}

// info

Json info_json(const RunReader& reader) {
  const auto& info = reader.info();
  const auto fact = [&](std::string_view name) {
    return info.fact(name).empty() ? Json() : Json(info.fact(name));
  };
  std::error_code unknown;
  Json json{{"file", reader.path().string()},
            {"bytes", std::filesystem::file_size(reader.path(), unknown)},
            {"scenario", info.scenario.string()},
            {"overrides", info.overrides},
            {"result", info.is_closed() ? Json(info.result) : Json()},
            {"reason", fact("reason")},
            {"complete", info.has_its_end() && !info.has_lost_anything()},
            {"recording", is_being_written(reader.path())},
            {"ticks", exact_json(info.end.ticks)},
            {"time", format_seconds(info.end.time)},
            {"digest", fmt::format("{:016x}", info.end.digest)},
            {"overruns", info.end.overruns},
            {"buses", info.buses()},
            {"streams", info.block_streams}};
  for (const auto* name : {"name", "version", "created", "host", "dt", "start_time", "seed",
                           "speed", "maths", "maths_fingerprint"}) {
    json[name] = fact(name);
  }
  for (const auto* list : {"files", "units", "parameters", "warnings", "gaps"}) {
    json[list] = Json::array();
  }
  for (const auto& file : info.files) {
    json["files"].push_back({{"key", file.key}, {"path", file.path.string()}, {"hash", file.hash}});
  }
  for (const auto& [id, kind, is_real, worker] : info.units) {
    json["units"].push_back({{"id", id}, {"kind", kind}, {"real", is_real}, {"worker", worker}});
  }
  for (const auto& each : info.parameters) {
    json["parameters"].push_back({{"name", each.name},
                                  {"type", name_of(each.type)},
                                  {"unit", each.unit},
                                  {"model_id", each.model_id},
                                  {"every", each.every}});
    if (!each.labels.empty()) {
      json["parameters"].back()["labels"] = labels_json(each.labels);
    }
  }
  for (const auto& [kind, name, count, message] : info.warnings) {
    json["warnings"].push_back(
        {{"kind", kind}, {"name", name}, {"count", count}, {"message", message}});
  }
  for (const auto& gap : info.gaps) {
    json["gaps"].push_back({{"stream", gap.stream},
                            {"from", format_seconds(gap.first_time)},
                            {"to", format_seconds(gap.last_time)},
                            {"count", gap.count},
                            {"cause", gap.cause},
                            {"message", describe_gap(gap)}});
  }
  return json;
}

int show_run_file(const Arguments& arguments, Output& output) {
  return output.report(info_json(value_or_refuse(RunReader::open(arguments.one("FILE")))),
                       arguments.has("--parameters") ? view::recorded_parameters : view::run_file);
}

// diff

/// Each is AMOUNT or PATTERN=AMOUNT. The former go first, so that a pattern beats them.
std::vector<DiffOptions::Allowance> allowance_options(const Arguments& arguments,
                                                      std::string_view option) {
  std::vector<DiffOptions::Allowance> allowances;
  std::ptrdiff_t general = 0;
  for (const auto& text : arguments.all(option)) {
    const auto sign = text.rfind('=');
    const bool has_pattern = sign != std::string::npos;
    const auto amount = parse_real(has_pattern ? text.substr(sign + 1) : text);
    if (!amount || !std::isfinite(*amount) || *amount < 0) {
      throw bad_option(option,
                       "expected a number of 0 or more, or NAME=NUMBER, not " + quoted(text));
    }
    allowances.insert(has_pattern ? allowances.end() : allowances.begin() + general++,
                      {has_pattern ? text.substr(0, sign) : "*", *amount});
  }
  return allowances;
}

Json diff_json(const Diff& diff, Diff::Verdict verdict, const LabelSource& in_a,
               const LabelSource& in_b) {
  constexpr std::array<std::string_view, 3> verdicts{"same", "different", "incomplete"};
  auto differences = Json::array();
  for (const auto& each : diff.divergences) {
    differences.push_back({{"name", each.name},
                           {"unit", each.unit},
                           {"model_id", each.model_id},
                           {"tick", exact_json(each.tick)},
                           {"time", format_seconds(each.time)},
                           {"a", value_json(each.a)},
                           {"b", value_json(each.b)},
                           {"samples", each.samples},
                           {"largest", each.largest ? value_json(*each.largest) : Json()}});
    const auto add = [&](const char* key, const Value& value, const Labels* labels) {
      if (const auto* label = labels != nullptr ? label_of(value, *labels) : nullptr) {
        differences.back()[key] = *label;
      }
    };
    add("a_label", each.a, in_a(each.name));
    add("b_label", each.b, in_b(each.name));
  }
  auto streams = Json::array();
  for (const auto& [name, time, sentence] : diff.streams) {
    streams.push_back({{"name", name}, {"time", format_seconds(time)}, {"message", sentence}});
  }
  auto remarks = diff.possible_causes;
  remarks.insert(remarks.end(), diff.other_differences.begin(), diff.other_differences.end());
  return {{"result", verdicts.at(index_of(verdict))},
          {"same", verdict == Diff::Verdict::same},
          {"records", diff.records},
          {"compared",
           {{"parameters", diff.parameters}, {"ticks", diff.ticks}, {"messages", diff.messages}}},
          {"one_digest", diff.digests == Diff::Digests::agree},
          {"other_digest", diff.digests == Diff::Digests::differ},
          {"first", differences.empty() ? Json() : differences.front()},
          {"differences", differences},
          {"streams", streams},
          {"other_differences", diff.other_differences},
          {"only_in_a", diff.only_in_a},
          {"only_in_b", diff.only_in_b},
          {"not_compared", diff.not_compared},
          {"remarks", remarks}};
}

int compare_run_files(const Arguments& arguments, Output& output) {
  const DiffOptions options{choice_options(arguments), range_options(arguments),
                            allowance_options(arguments, "--tolerance"),
                            allowance_options(arguments, "--relative"), built_in_registry().codecs};
  const auto a = value_or_refuse(RunReader::open(arguments.one("A")));
  const auto b = value_or_refuse(RunReader::open(arguments.one("B")));
  const auto diff = value_or_refuse(diff_runs(a, b, options));
  const auto verdict = diff.verdict(arguments.has("--common"));
  return output.report(diff_json(diff, verdict, a.info().label_source(), b.info().label_source()),
                       view::diff,
                       verdict == Diff::Verdict::same ? 0 : static_cast<int>(Blame::run));
}

// export

struct ExportFormat {
  std::string_view option;
  std::string_view counts;
  Result<Exported> (*write)(const RunReader&, const ExportOptions&, const ExportSink&);
  std::array<std::string_view, 3> own_options;
};

constexpr std::array<ExportFormat, 7> export_formats{
    {{"--csv", "rows", export_csv, {"--name", "--ignore", "--labels"}},
     {"--records", "records", export_records_as_csv, {"--stream"}},
     {"--jsonl", "records", export_records_as_json, {"--stream"}},
     {"--chapter10", "messages", export_chapter10, {"--bus"}},
     {"--pcapng", "frames", export_pcapng, {"--bus"}},
     {"--candump", "frames", export_candump, {"--bus"}},
     {"--log", "entries", export_log, {}}}};

struct PlannedExport {
  PlannedExport(const ExportFormat& chosen, const Arguments& arguments, const Output& output)
      : format(chosen),
        file(arguments.one(chosen.option), arguments.has("--overwrite"), arguments.one("FILE"),
             output) {}

  const ExportFormat& format;
  OutputFile file;
};

/// Every file is looked at before any is written.
std::list<PlannedExport> plan_exports(const Arguments& arguments, const Output& output) {
  std::list<PlannedExport> plans;
  for (const auto& format : export_formats) {
    for (const auto option : format.own_options) {
      std::vector<std::string_view> takers;
      for (const auto& other : export_formats) {
        takers.insert(takers.end(), std::ranges::count(other.own_options, option) > 0 ? 1 : 0,
                      other.option);
      }
      if (arguments.has(option) &&
          std::ranges::none_of(takers, [&](auto taker) { return arguments.has(taker); })) {
        throw bad_option(option, fmt::format("it is only for {}", fmt::join(takers, " or ")));
      }
    }
    if (arguments.has(format.option)) {
      const auto& path = plans.emplace_back(format, arguments, output).file.path();
      if (std::ranges::count_if(plans, [&](auto& plan) { return plan.file.path() == path; }) > 1) {
        throw bad_option(format.option, "each export needs a file of its own");
      }
    }
  }
  if (plans.empty()) {
    throw RpcError{RpcCode::invalid_params,
                   "say what to write: --csv OUT, --records OUT, --jsonl OUT, --chapter10 OUT, "
                   "--pcapng OUT, --candump OUT or --log OUT"};
  }
  return plans;
}

int export_run_file(const Arguments& arguments, Output& output) {
  const ExportOptions options{range_options(arguments),
                              choice_options(arguments),
                              arguments.has("--bus") ? arguments.one("--bus") : "",
                              arguments.has("--stream") ? arguments.one("--stream") : "",
                              built_in_registry().codecs,
                              arguments.has("--labels")};
  const auto reader = value_or_refuse(RunReader::open(arguments.one("FILE")));
  auto plans = plan_exports(arguments, output);
  auto report = Json::object();
  std::string text;
  for (const auto& plan : plans) {
    const auto& format = plan.format;
    auto exported = value_or_refuse(format.write(
        reader, options, [&](std::string_view bytes) { return plan.file.write(bytes); }));
    if (exported.count == 0) {
      exported.warnings.push_back(fmt::format(
          "there are no {} to write; the run goes from {} s to {} s", format.counts,
          format_seconds(reader.info().start_time), format_seconds(reader.info().end.time)));
    }
    for (const auto& warning : exported.warnings) {
      ConsoleLog().write({Severity::warning, warning});
    }
    const auto name = arguments.one(format.option);
    report[std::string(format.option.substr(2))] = {
        {"file", name}, {format.counts, exported.count}, {"warnings", exported.warnings}};
    text += fmt::format("wrote {} {} to {}\n", exported.count, format.counts, printable(name));
  }
  bool may_report = true;
  for (auto& plan : plans) {
    plan.file.finish();
    may_report = may_report && !plan.file.is_standard_output();
  }
  return may_report ? output.report(report, [&](const Json& /*report*/) { return text; }) : 0;
}

}  // namespace

std::vector<Subcommand> run_file_commands() {
  using enum Argument::Count;
  const Argument file{"FILE", one, "A run file"};
  const Argument name{"--name", any, "Only this parameter; * stands for anything", "NAME"};
  const Argument ignore{"--ignore", any, "Not this parameter", "NAME"};
  const Argument from{"--from", optional, "Nothing before this simulation time", "TIME"};
  const Argument to{"--to", optional, "Nothing after this simulation time", "TIME"};
  return {
      {"info",
       "Say what a run file holds",
       {file, {"--parameters", flag, "List its parameters instead"}},
       show_run_file},
      {"diff",
       "Find the first tick and parameter in which two runs differ",
       {{"A", one, "A run file"},
        {"B", one, "Another"},
        {"--tolerance", any, "Let numbers be this far apart", "[NAME=]NUMBER"},
        {"--relative", any, "And this share of the larger one more", "[NAME=]NUMBER"},
        name,
        ignore,
        from,
        to,
        {"--common", flag, "Judge by what both files hold, and only list the rest"}},
       compare_run_files},
      {"export",
       "Write a run file as CSV, JSON lines, bus traffic or an as-run log",
       {file,
        {"--csv", optional, "Write the samples; - is standard output", "OUT"},
        {"--records", optional, "Write the records of a stream as CSV", "OUT"},
        {"--jsonl", optional, "Write them as JSON lines", "OUT"},
        {"--chapter10", optional, "Write the traffic of a MIL-STD-1553 bus", "OUT"},
        {"--pcapng", optional, "Write that of serial, CAN, SpaceWire and datagram buses", "OUT"},
        {"--candump", optional, "Write that of CAN buses as a log", "OUT"},
        {"--log", optional, "Write the as-run log", "OUT"},
        name,
        ignore,
        {"--labels", flag, "Add a column NAME.label for each parameter that has labels"},
        {"--stream", optional, "Which stream, if the run has several", "NAME"},
        {"--bus", optional, "Which bus, if the run has several", "ID"},
        from,
        to,
        overwrite_output_argument},
       export_run_file},
  };
}

}  // namespace orrery

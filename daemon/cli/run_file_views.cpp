#include "daemon/cli/run_file_views.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "daemon/cli/table.hpp"
#include "orrery/core/text.hpp"
#include "orrery/core/time.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery::view {
namespace {

constexpr std::size_t most_differences_shown = 20;

std::string joined_cells(const Json& list) {
  std::string text;
  for (const auto& item : list) {
    text += (text.empty() ? "" : ", ") + cell(item);
  }
  return text.empty() ? "none" : text;
}

std::string how_it_ended(const Json& info) {
  if (info["result"].is_null()) {
    return info["recording"] ? "none yet: the run is being recorded"
                             : "none: the file was never closed, as after a kill";
  }
  const auto result = cell(info["result"]);
  const auto reason = info["reason"].is_null() ? result : cell(info["reason"]);
  return reason.starts_with(result) ? reason : result + ": " + reason;
}

std::string sampling_of(const Json& parameters) {
  std::map<std::int64_t, std::size_t> by_rate;
  for (const auto& parameter : parameters) {
    ++by_rate[parameter["every"]];
  }
  auto parts = Json::array();
  for (const auto& [every, count] : by_rate) {
    parts.push_back(every == 1 ? fmt::format("{} at every tick", count)
                               : fmt::format("{} every {} ticks", count, every));
  }
  return joined_cells(parts);
}

/// A text is quoted, so that an empty one, or one like a number, shows.
std::string compared_value(const Json& difference, const std::string& side) {
  const auto& value = difference[side];
  const auto text = value.is_number_float() ? format_real(value) : dump(value);
  const auto label = difference.value(side + "_label", "");
  return label.empty() ? text : labelled(label, text);
}

/// A stream that differs before any sample does comes first.
std::string first_difference(const Json& first, const Json& streams) {
  const auto time_of = [](const Json& each) {
    return parse_duration(cell(each["time"])).value_or(Duration());
  };
  const auto lead = !streams.empty() && time_of(streams[0]) < time_of(first)
                        ? fmt::format("first at {} s, in the stream {}; then",
                                      cell(streams[0]["time"]), cell(streams[0]["name"]))
                        : "first";
  const std::string unit = first["unit"];
  return printable(fmt::format("different: {} at tick {} ({} s), in {} of {}: {} against {}{}",
                               lead, cell(first["tick"]), cell(first["time"]), cell(first["name"]),
                               cell(first["model_id"]), compared_value(first, "a"),
                               compared_value(first, "b"), unit.empty() ? "" : " " + unit));
}

std::string table_of_differences(const Json& differences) {
  Table table({"PARAMETER", "FIRST TICK", "A", "B", "SAMPLES", "LARGEST"});
  const auto shown = std::min(differences.size(), most_differences_shown);
  for (std::size_t index = 0; index < shown; ++index) {
    const auto& each = differences[index];
    table.add({cell(each["name"]), cell(each["tick"]), compared_value(each, "a"),
               compared_value(each, "b"), cell(each["samples"]), cell(each["largest"])});
  }
  const auto more = differences.size() - shown;
  return table.text() + (more > 0 ? fmt::format("and {} more; --json lists all\n", more) : "");
}

}  // namespace

std::string run_file(const Json& info) {
  auto real_units = Json::array();
  std::size_t models = 0;
  for (const auto& unit : info["units"]) {
    models += unit["kind"] == "model" ? 1 : 0;
    if (unit["real"]) {
      real_units.push_back(fmt::format("{} ({})", cell(unit["id"]), cell(unit["kind"])));
    }
  }
  Table facts;
  facts.add({"name", cell(info["name"])});
  facts.add({"scenario", cell(info["scenario"])});
  for (const auto& override : info["overrides"]) {
    facts.add({"--set", cell(override)});
  }
  facts.add({"recorded", fmt::format("{} by orrery {} on {}", cell(info["created"]),
                                     cell(info["version"]), cell(info["host"]))});
  facts.add({"result", how_it_ended(info)});
  if (!info["complete"] && info["result"] != "incomplete") {
    facts.add({"record",
               info["result"].is_null() ? "incomplete: it has no end" : "incomplete: it has gaps"});
  }
  facts.add({"time", fmt::format("{} s to {} s, {} ticks of {} s", cell(info["start_time"]),
                                 cell(info["time"]), cell(info["ticks"]), cell(info["dt"]))});
  facts.add({"digest", cell(info["digest"])});
  facts.add({"maths", info["maths_fingerprint"].is_null()
                          ? cell(info["maths"])
                          : fmt::format("{}, fingerprint {}", cell(info["maths"]),
                                        cell(info["maths_fingerprint"]))});
  facts.add({"pace", info["speed"].is_null()
                         ? "flat out"
                         : fmt::format("speed {}, {} overruns", cell(info["speed"]),
                                       cell(info["overruns"]))});
  facts.add({"models", std::to_string(models)});
  facts.add({"real", joined_cells(real_units)});
  facts.add({"parameters", sampling_of(info["parameters"])});
  facts.add({"streams", joined_cells(info["streams"])});
  facts.add({"size", cell(info["bytes"]) + " bytes"});
  for (const auto& gap : info["gaps"]) {
    facts.add({"gap", cell(gap["message"])});
  }
  for (const auto& warning : info["warnings"]) {
    facts.add({"warning", fmt::format("{} x {}: {}", cell(warning["count"]), cell(warning["kind"]),
                                      cell(warning["message"]))});
  }
  Table files({"FILE", "XXH3-128"});
  for (const auto& file : info["files"]) {
    files.add({cell(file["path"]), cell(file["hash"])});
  }
  return facts.text() + '\n' + files.text();
}

std::string recorded_parameters(const Json& info) {
  Table table({"NAME", "TYPE", "UNIT", "MODEL", "EVERY"});
  for (const auto& each : info["parameters"]) {
    table.add({cell(each["name"]), cell(each["type"]), cell(each["unit"]), cell(each["model_id"]),
               cell(each["every"])});
  }
  return table.text();
}

std::string diff(const Json& diff) {
  const auto compared =
      fmt::format("{} parameters over {} ticks", cell(diff["compared"]["parameters"]),
                  cell(diff["compared"]["ticks"]));
  const auto& records = diff["records"];
  std::string agreement;
  if (diff["compared"]["ticks"] != 0) {
    agreement = compared + " agree";
  } else if (diff["one_digest"]) {
    agreement = "the digests agree";
  } else if (records != 0 && diff["result"] != "different") {
    agreement = cell(records) + (records == diff["compared"]["messages"] ? " bus messages agree"
                                                                         : " records agree");
  }
  std::string text;
  if (!diff["first"].is_null()) {
    text = fmt::format("{}\n\n{}\ncompared: {}\n", first_difference(diff["first"], diff["streams"]),
                       table_of_differences(diff["differences"]), compared);
  } else if (diff["result"] == "different") {
    text = agreement.empty() ? "different\n" : "different, although " + agreement + '\n';
  } else if (diff["same"]) {
    text = fmt::format("same{}: {}\n", diff["not_compared"].empty() ? "" : " in what both hold",
                       agreement);
  } else if (diff["other_digest"]) {
    text = "incomplete: the runs differ, but the files have no samples that show it\n";
  } else if (!agreement.empty()) {
    text =
        fmt::format("incomplete: {}, but that is not all; narrow it, or add --common\n", agreement);
  } else {
    text = "incomplete: the runs have no sample in common, and no record\n";
  }
  for (const auto& sentence : diff["not_compared"]) {
    text += "not compared: " + cell(sentence) + '\n';
  }
  for (const auto& sentence : diff["remarks"]) {
    const auto& deciding = diff["other_differences"];
    const bool decides = std::find(deciding.begin(), deciding.end(), sentence) != deciding.end();
    text += (decides ? "differs: " : "note: ") + cell(sentence) + '\n';
  }
  return text;
}

}  // namespace orrery::view

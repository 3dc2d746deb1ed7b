#include "daemon/cli/views.hpp"

#include <fmt/core.h>

#include "daemon/cli/table.hpp"
#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery::view {
namespace {

std::string seconds(const Json& time) {
  return time.is_null() ? "-" : cell(time) + " s";
}

std::string nanoseconds(const Json& count) {
  return format_rounded(Duration(count.get<std::int64_t>()));
}

std::string state(const Json& status) {
  auto text = cell(status["result"].is_null() ? status["state"] : status["result"]);
  if (!status["reason"].is_null()) {
    const auto reason = cell(status["reason"]);
    text = reason.starts_with(text) ? reason : text + ": " + reason;
  }
  if (status.contains("stalled_for")) {
    text += fmt::format("; {} has not returned for {}", cell(status["waiting_on"]),
                        seconds(status["stalled_for"]));
  } else if (text == "waiting") {
    text += " on " + cell(status["waiting_on"]);
  }
  return status.value("loading", false) ? text + "; loading a scenario" : text;
}

std::string pacing(const Json& status) {
  if (status["speed"].is_null()) {
    return "flat out";
  }
  const auto speed = format_real(status["speed"]);
  return status["realtime"]
             ? fmt::format("speed {}, real time (SCHED_FIFO on CPU {})", speed, cell(status["cpu"]))
             : fmt::format("speed {}, NOT real time (ordinary priority)", speed);
}

/// Its description, and then its labels.
std::string describe_port(const Json& port) {
  auto text = port.value("description", "");
  std::string_view separator = text.empty() ? "" : "; ";
  for (const auto& label : port.value("labels", Json::array())) {
    const auto end = label["high"] != label["low"] ? ".." + cell(label["high"]) : "";
    text += fmt::format("{}{}{} {}", std::exchange(separator, ", "), cell(label["low"]), end,
                        cell(label["text"]));
  }
  return text;
}

}  // namespace

std::string cell(const Json& value) {
  if (value.is_number_float()) {
    return fmt::format("{:.12g}", value.get<double>());
  }
  if (value.is_null()) {
    return "-";
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string labelled_cell(const Json& entry) {
  const auto label = entry.value("label", Json());
  return label.is_null() ? cell(entry["value"]) : labelled(cell(label), cell(entry["value"]));
}

std::string latencies(const Json& quantiles) {
  return fmt::format("median {}, p99 {}, p99.9 {}, max {}", nanoseconds(quantiles["p50"]),
                     nanoseconds(quantiles["p99"]), nanoseconds(quantiles["p999"]),
                     nanoseconds(quantiles["max"]));
}

std::string status(const Json& status) {
  Table table;
  if (!status.contains("name")) {
    table.add({"state", state(status)});
    return table.text();
  }
  const auto stop_time = status.value("stop_time", Json());
  table.add({"scenario", cell(status["name"])});
  table.add({"state", state(status)});
  table.add(
      {"time", seconds(status["time"]) + (stop_time.is_null() ? "" : " of " + seconds(stop_time))});
  table.add({"ticks", cell(status["ticks"])});
  table.add({"pacing", pacing(status)});
  if (!status["speed"].is_null()) {
    table.add({"lateness", latencies(status["timing"]["lateness_ns"])});
    table.add({"work", latencies(status["timing"]["work_ns"])});
    table.add({"overruns", cell(status["timing"]["overruns"])});
  }
  if (const auto paused = parse_duration(cell(status["timing"]["paused"])); paused != Duration()) {
    table.add({"paused", format_rounded(paused.value_or(Duration())) + " in HAL waits"});
  }
  for (const auto& link : status.value("links", Json::array())) {
    table.add(
        {"link",
         fmt::format("{} ({}): {}", cell(link["id"]), cell(link["timing"]),
                     link["connected"] ? "connected" : "not connected") +
             (link["age"].is_null() ? "" : ", latest data " + seconds(link["age"]) + " old")});
  }
  for (const auto& device : status["hardware"]) {
    const auto* outputs = status.value("armed", false) ? ": ARMED" : ": outputs safe";
    table.add({"hardware", cell(device["name"]) + (device["has_outputs"] ? outputs : "")});
  }
  if (const auto holder = status.value("held_by", Json()); !holder.is_null()) {
    table.add({"held by", cell(holder)});
  }
  if (const auto recording = status.value("recording", Json()); !recording.is_null()) {
    table.add({"recording", fmt::format("{} ({:.1f} MB{})", cell(recording["file"]),
                                        recording["bytes"].get<double>() / 1e6,
                                        recording["error"].is_null() ? "" : ", FAILED")});
    for (const auto& gap : recording["gaps"]) {
      table.add(
          {"gap", fmt::format("{} of {} from {} to {}: {}", cell(gap["count"]), cell(gap["stream"]),
                              seconds(gap["from"]), seconds(gap["to"]), cell(gap["cause"]))});
    }
  }
  table.add({"digest", cell(status["digest"])});
  if (status["warnings"].empty()) {
    return table.text();
  }
  Table warnings({"WARNING", "COUNT", "THE FIRST"});
  for (const auto& warning : status["warnings"]) {
    warnings.add({cell(warning["kind"]), cell(warning["count"]), cell(warning["message"])});
  }
  return table.text() + '\n' + warnings.text();
}

std::string brief_status(const Json& status) {
  return printable(fmt::format("{} at {}, after {} ticks, {}", state(status),
                               seconds(status["time"]), cell(status["ticks"]), pacing(status))) +
         '\n';
}

std::string values(const Json& values, const Units& units) {
  const bool has_raw = std::any_of(values.begin(), values.end(),
                                   [](const Json& entry) { return entry.contains("raw"); });
  Table table({"PARAMETER", "VALUE", "UNIT", "WRITTEN AT", "MODEL", has_raw ? "RAW" : ""});
  for (const auto& item : values.items()) {
    const auto& entry = item.value();
    const auto unit = units.find(item.key());
    table.add({item.key(), labelled_cell(entry), unit == units.end() ? "" : unit->second,
               seconds(entry["t"]), cell(entry["model_id"]),
               entry.contains("raw") ? cell(entry["raw"]) : ""});
  }
  return table.text();
}

std::string parameters(const Json& list) {
  Table table({"PARAMETER", "MODEL", "PORT", "TYPE", "UNIT", "RANGE", "DESCRIPTION"});
  for (const auto& port : list) {
    const auto range = port.value("valid_range", Json());
    table.add({cell(port["name"]), cell(port["model_id"]), cell(port["direction"]),
               cell(port["type"]), cell(port["unit"]),
               range.is_null() ? "" : cell(range[0]) + " to " + cell(range[1]),
               describe_port(port)});
  }
  return table.text();
}

std::string equipment(const Json& list) {
  const bool has_costs = std::any_of(list.begin(), list.end(),
                                     [](auto& model) { return !model["cost_ns"].is_null(); });
  Table table({"ORDER", "EQUIPMENT", "PERIOD", "RUNS IN", has_costs ? "COST OF A STEP" : ""});
  int order = 0;
  for (const auto& model : list) {
    const auto thread = model["thread"].is_null() || model["thread"] == 0
                            ? ""
                            : ", thread " + cell(model["thread"]);
    table.add({std::to_string(++order), cell(model["id"]), seconds(model["period"]),
               model["worker"].is_null() ? "master" + thread : "worker " + cell(model["worker"]),
               model["cost_ns"].is_null() ? "" : latencies(model["cost_ns"])});
  }
  return table.text();
}

std::string events(const Json& list) {
  Table table({"ID", "SERVICE", "CYCLE", "REMAIN"});
  for (const auto& event : list) {
    table.add({cell(event["id"]), cell(event["service"]),
               event["cycle"] == "0" ? "once" : seconds(event["cycle"]), seconds(event["remain"])});
  }
  return list.empty() ? "no events are pending\n" : table.text();
}

std::string faults(const Json& list) {
  Table table({"ID", "TARGET", "KIND", "LINE", "VALUE", "FROM", "UNTIL", "STATE"});
  for (const auto& fault : list) {
    table.add({cell(fault["id"]), cell(fault["target"]), cell(fault["kind"]), cell(fault["line"]),
               cell(fault["value"]), seconds(fault["at"]),
               fault["until"].is_null() ? "cleared" : seconds(fault["until"]),
               fault["active"] ? "in force" : "to come"});
  }
  return list.empty() ? "no faults are in force or to come\n" : table.text();
}

std::string services(const Json& list) {
  Table table;
  for (const auto& service : list) {
    table.add({cell(service["name"])});
  }
  return list.empty() ? "no services are published\n" : table.text();
}

}  // namespace orrery::view

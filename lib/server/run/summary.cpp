#include "orrery/run/summary.hpp"

#include <fmt/core.h>

namespace orrery {
namespace {

Json result_json(RunState state) {
  switch (state) {
    case RunState::completed:
      return "completed";
    case RunState::stopped:
      return "stopped";
    case RunState::failed:
      return "failed";
    default:
      return nullptr;
  }
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json timing_json(const SimulationMaster* master) {
  const auto* meter = master != nullptr ? master->executive().meter() : nullptr;
  static const CostMeter::Lateness unpaced;
  return {{"lateness_ns", quantiles_json(meter != nullptr ? meter->lateness() : unpaced)},
          {"work_ns", quantiles_json(meter != nullptr ? meter->frame_work() : unpaced)},
          {"overruns", meter != nullptr ? meter->overruns() : 0},
          {"paused", format_seconds(master != nullptr ? master->timeline().paused() : Duration())}};
}

Json recording_json(const std::optional<RecordingStatus>& recording) {
  if (!recording) {
    return nullptr;
  }
  auto gaps = Json::array();
  for (const auto& [stream, first_time, last_time, count, cause] : recording->gaps) {
    gaps.push_back({{"stream", stream},
                    {"from", format_seconds(first_time)},
                    {"to", format_seconds(last_time)},
                    {"count", count},
                    {"cause", cause}});
  }
  return {{"file", recording->file.string()},
          {"bytes", recording->size},
          {"closed", recording->is_closed},
          {"error", recording->error.empty() ? Json() : Json(recording->error)},
          {"gaps", std::move(gaps)}};
}

Json parameters_json(const Simulation& simulation) {
  const std::vector<std::string> all{"*"};
  const auto selection = *Selection::resolve(simulation.parameters, simulation.commands, all);
  std::vector<Word> capture(selection.width());
  selection.capture(capture);
  auto json = Json::object();
  for (std::size_t item = 0; item < selection.size(); ++item) {
    json[selection.name(item)] = entry_json(selection.entry(item, capture));
  }
  return json;
}

}  // namespace

Json warnings_json(const std::vector<WarningCount>& warnings) {
  auto list = Json::array();
  for (const auto& [kind, name, count, message] : warnings) {
    list.push_back({{"kind", kind}, {"name", name}, {"count", count}, {"message", message}});
  }
  return list;
}

Json hardware_json(const Bench& bench) {
  auto list = Json::array();
  for (const auto* device : bench.devices()) {
    list.push_back({{"name", device->name()},
                    {"has_outputs", device->has_outputs()},
                    {"units", device->real_units()}});
  }
  return list;
}

Json outcome_json(const Run* run, const Progress& progress) {
  Json json{{"result", result_json(progress.state)},
            {"reason", nullptr},
            {"ticks", progress.ticks},
            {"time", format_seconds(progress.time)},
            {"digest", fmt::format("{:016x}", progress.digest)},
            {"realtime", false},
            {"timing", timing_json(run != nullptr ? &run->master() : nullptr)},
            {"hardware", Json::array()},
            {"recording", nullptr},
            {"warnings", Json::array()}};
  if (run != nullptr) {
    const auto& master = run->master();
    if (has_ended(progress.state) && progress.state != RunState::completed) {
      json["reason"] = master.outcome().reason;
    }
    json["name"] = run->scenario().name;
    json["realtime"] = run->is_realtime();
    json["cpu"] = or_null(master.live().realtime_cpu());
    json["speed"] = or_null(master.speed());
    json["hardware"] = hardware_json(master.simulation().bench);
    json["warnings"] = warnings_json(run->warnings());
    json["recording"] = recording_json(run->journal().status());
  }
  return json;
}

Json summary_json(const Run& run) {
  auto json = outcome_json(&run, run.master().progress());
  // Nothing writes to the stores of a run that has ended, so this thread may read them.
  json["parameters"] = parameters_json(run.master().simulation());
  return json;
}

Json abandoned_summary_json(const Run* run, RunState result, const std::string& reason) {
  auto json = outcome_json(run, run != nullptr ? run->master().progress() : Progress());
  json["result"] = result_json(result);
  json["reason"] = reason;
  json["parameters"] = Json::object();
  return json;
}

}  // namespace orrery

#include "orrery/run/summary.hpp"

#include <fmt/core.h>

#include "orrery/rpc/label_json.hpp"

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

JsonText timing_text(const SimulationMaster* master) {
  const auto* meter = master != nullptr ? master->executive().meter() : nullptr;
  static const auto unpaced = quantiles_text(CostMeter::Lateness());
  JsonText text;
  text.add("lateness_ns", meter != nullptr ? quantiles_text(meter->lateness()) : unpaced)
      .add("work_ns", meter != nullptr ? quantiles_text(meter->frame_work()) : unpaced)
      .add("overruns", meter != nullptr ? meter->overruns() : 0)
      .add("paused", master != nullptr ? master->timeline().paused() : Duration());
  return text;
}

JsonText recording_text(const RecordingStatus& recording) {
  auto gaps = Json::array();
  for (const auto& [stream, first_time, last_time, count, cause] : recording.gaps) {
    gaps.push_back({{"stream", stream},
                    {"from", format_seconds(first_time)},
                    {"to", format_seconds(last_time)},
                    {"count", count},
                    {"cause", cause}});
  }
  JsonText text;
  text.add("file", recording.file.native())
      .add("bytes", recording.size)
      .add("closed", recording.is_closed)
      .add("error", recording.error.empty() ? Json() : Json(recording.error))
      .add("gaps", gaps);
  return text;
}

Json reason_json(const Run* run, RunState state) {
  const bool has_reason = run != nullptr && has_ended(state) && state != RunState::completed;
  return has_reason ? Json(run->master().outcome().reason) : Json();
}

Json parameters_json(const Simulation& simulation) {
  const std::vector<std::string> all{"*"};
  const auto selection = *Selection::resolve(simulation.parameters, simulation.commands, all);
  std::vector<Word> capture(selection.width());
  selection.capture(capture);
  auto json = Json::object();
  for (std::size_t item = 0; item < selection.size(); ++item) {
    const auto entry = selection.entry(item, capture);
    add_label(json[selection.name(item)] = entry_json(entry), entry.value,
              selection.slot(item).labels());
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

JsonText outcome_text(const Run* run, const Progress& progress) {
  const auto recording = run != nullptr ? run->journal().status() : std::nullopt;
  JsonText text;
  text.add("result", result_json(progress.state))
      .add("reason", reason_json(run, progress.state))
      .add("ticks", progress.ticks)
      .add("time", progress.time.time_since_epoch())
      .add("digest", fmt::format("{:016x}", progress.digest))
      .add("realtime", run != nullptr && run->is_realtime())
      .add("timing", timing_text(run != nullptr ? &run->master() : nullptr))
      .add("hardware",
           run != nullptr ? hardware_json(run->master().simulation().bench) : Json::array())
      .add("recording", recording ? std::optional(recording_text(*recording)) : std::nullopt)
      .add("warnings", run != nullptr ? warnings_json(run->warnings()) : Json::array());
  if (run != nullptr) {
    text.add("name", run->scenario().name)
        .add("cpu", run->master().live().realtime_cpu())
        .add("speed", run->master().speed());
  }
  return text;
}

Json summary_json(const Run& run) {
  const auto progress = run.master().progress();
  auto json = outcome_text(&run, progress).tree();
  json["reason"] = reason_json(&run, progress.state);  // The run file keeps its very bytes.
  // Nothing writes to the stores of a run that has ended, so this thread may read them.
  json["parameters"] = parameters_json(run.master().simulation());
  return json;
}

Json abandoned_summary_json(const Run* run, RunState result, const std::string& reason) {
  auto json = outcome_text(run, run != nullptr ? run->master().progress() : Progress()).tree();
  json["result"] = result_json(result);
  json["reason"] = reason;
  json["parameters"] = Json::object();
  return json;
}

}  // namespace orrery

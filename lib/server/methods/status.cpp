#include "orrery/methods/status.hpp"

#include "orrery/methods/hold.hpp"
#include "orrery/run/summary.hpp"

namespace orrery {
namespace {

Json links_json(const Live& bench) {
  auto list = Json::array();
  for (const auto& [id, timing, connected, age] : bench.link_status()) {
    list.push_back({{"id", id},
                    {"timing", link_timing_names.at(index_of(timing))},
                    {"connected", connected},
                    {"age", age ? Json(format_seconds(*age)) : Json()}});
  }
  return list;
}

}  // namespace

Json status_json(const Supervisor& supervisor, std::optional<Progress> progress) {
  const auto* run = supervisor.run();
  if (!progress) {
    progress = run != nullptr ? run->progress() : Progress();
  }
  auto json = outcome_json(run, *progress);
  json["state"] = "empty";
  json["loading"] = supervisor.is_loading();
  const auto hold = supervisor.hold.lock();
  json["held_by"] = hold ? Json(hold->name()) : Json();
  json["waiting_on"] = nullptr;
  json["zulu_time"] = format_date(Calendar::zulu_time());
  if (run != nullptr) {
    const auto& settings = run->master().simulation().settings;
    const auto waiting_on = run->master().timeline().waiting_on();
    json["state"] = state_name(progress->state);
    if (!has_ended(progress->state) && !waiting_on.view().empty()) {
      json["state"] = "waiting";
      json["waiting_on"] = waiting_on.view();
    }
    json["armed"] = run->master().simulation().bench.is_armed();
    json["links"] = links_json(run->master().live());
    json["path"] = run->source().file.string();
    json["set"] = run->source().overrides;
    json["dt"] = format_seconds(settings.dt);
    json["stop_time"] = time_json(settings.stop_time);
    json["epoch_time"] = format_seconds(settings.calendar.epoch_time(progress->time));
    json["mission_time"] = format_seconds(settings.calendar.mission_time(progress->time));
    if (const auto& stall = run->stall()) {
      json["waiting_on"] = stall->culprit;
      json["stalled_for"] =
          format_seconds(std::chrono::round<std::chrono::milliseconds>(stall->duration));
    }
  }
  return json;
}

}  // namespace orrery

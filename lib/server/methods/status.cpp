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

JsonText status_text(const Supervisor& supervisor, std::optional<Progress> progress) {
  const auto* run = supervisor.run();
  if (!progress) {
    progress = run != nullptr ? run->progress() : Progress();
  }
  const auto hold = supervisor.hold.lock();
  auto text = outcome_text(run, *progress);
  text.add("loading", supervisor.is_loading())
      .add("held_by", hold ? Json(hold->name()) : Json())
      .add("zulu_time", format_date(Calendar::zulu_time()));
  if (run == nullptr) {
    text.add("state", "empty").add("waiting_on", nullptr);
    return text;
  }
  const auto& settings = run->master().simulation().settings;
  const auto waiting_on = run->master().timeline().waiting_on();
  const bool is_waiting = !has_ended(progress->state) && !waiting_on.view().empty();
  text.add("state", is_waiting ? "waiting" : state_name(progress->state))
      .add("armed", run->master().simulation().bench.is_armed())
      .add("links", links_json(run->master().live()))
      .add("path", run->source().file.native())
      .add("set", run->source().overrides)
      .add("dt", settings.dt)
      .add("stop_time", settings.stop_time)
      .add("epoch_time", settings.calendar.epoch_time(progress->time))
      .add("mission_time", settings.calendar.mission_time(progress->time));
  if (const auto& stall = run->stall()) {
    text.add("waiting_on", stall->culprit)
        .add("stalled_for",
             Duration(std::chrono::round<std::chrono::milliseconds>(stall->duration)));
  } else {
    text.add("waiting_on", is_waiting ? Json(waiting_on.view()) : Json());
  }
  return text;
}

}  // namespace orrery

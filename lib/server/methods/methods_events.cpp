// The methods for services and the events that call them.

#include <tuple>

#include "orrery/core/pool.hpp"
#include "orrery/methods/methods.hpp"

namespace orrery {
namespace {

/// Copying more than this could make the next tick late.
constexpr std::size_t max_listed_events = 20'000;

ServiceId service_of(const Call& call) {
  return value_or_refuse(call.simulation().services.find(call.text("service")));
}

Json admitted(const Admission& admission) {
  return {{"time", time_json(admission.time)}};
}

void list_events(Call& call) {
  const auto& simulation = call.simulation();
  const auto events = std::make_shared<std::vector<ScheduledEvent>>();
  reserve_pool(*events, simulation.scheduler.capacity());
  call.perform(
      [events](SimulationMaster& master) -> Attempt<> {
        const auto& scheduler = master.simulation().scheduler;
        if (scheduler.size() > max_listed_events && master.is_pacing()) {
          return refusal("listing so many events would delay a tick; pause first");
        }
        scheduler.list(*events);
        return {};
      },
      [events, &simulation](const Progress& /*progress*/) {
        std::ranges::sort(*events, {}, [](const ScheduledEvent& event) {
          return std::tie(event.remain_time, event.rank);
        });
        auto list = Json::array();
        for (const auto& event : *events) {
          if (event.service != ServiceTable::tick) {
            list.push_back({{"id", exact_json(static_cast<std::int64_t>(event.id))},
                            {"service", *simulation.services[event.service].name},
                            {"cycle", format_seconds(event.cycle_time)},
                            {"remain", format_seconds(event.remain_time)}});
          }
        }
        return list;
      });
}

void schedule_event(Call& call) {
  const auto time_or_zero = [&](const char* name) {
    return call.has(name) ? call.time(name) : Duration::zero();
  };
  call.admit(EventCreation{service_of(call), time_or_zero("cycle"), time_or_zero("delta")},
             [](const Admission& admission) {
               auto json = admitted(admission);
               json["id"] = exact_json(static_cast<std::int64_t>(admission.event));
               return json;
             });
}

void delete_event(Call& call) {
  call.admit(EventDeletion{static_cast<EventId>(call.positive_integer("id"))}, admitted);
}

void list_services(Call& call) {
  auto list = Json::array();
  for (const auto& name : call.simulation().services.names()) {
    list.push_back({{"name", name}});
  }
  call.reply(list);
}

void call_service(Call& call) {
  call.admit(ServiceCall{service_of(call)}, admitted);
}

}  // namespace

std::vector<Method> event_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  const MethodParameter service{"service", Type::text, "`INSTANCE.name`"};
  return {
      {"events.list",
       reads,
       "Lists the pending events, other than the tick.",
       {},
       "A list of `{id, service, cycle, remain}`, soonest first.",
       list_events},
      {"events.schedule",
       changes,
       "Schedules a service.",
       {service,
        {"cycle", Type::time, "Cycle Time; 0, the default, runs it once.", false},
        {"delta", Type::time, "Delta Time, from now to the first run; 0 by default.", false}},
       "`{id, time}`",
       schedule_event},
      {"events.delete",
       changes,
       "Deletes a pending event.",
       {{"id", Type::integer, "As listed."}},
       "`{time}`",
       delete_event},
      {"services.list",
       reads,
       "Lists the published services.",
       {},
       "A list of `{name}`.",
       list_services},
      {"services.call",
       changes,
       "Calls a service now, before anything else at this time.",
       {service},
       "`{time}`",
       call_service},
  };
}

}  // namespace orrery

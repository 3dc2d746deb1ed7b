// The SMI functions for events.

#include "orrery/smi/smi_call.hpp"

using orrery::Duration;
using orrery::EventId;
using orrery::smi_call;
using orrery::SmiCall;
using orrery::SmiPhase;

namespace {

constexpr auto event_phases = SmiPhase::loading | SmiPhase::running | SmiPhase::ending;
constexpr std::string_view not_pending = "this model has no pending event with that id";

SMIId add_event(const SmiCall& call, SMIId service, orrery::EventPlan plan) {
  const auto own = call.model.resources().find(service).own;
  if (!own) {
    return call.refuse(SMI_ERROR_ID, "this model has no service with that id");
  }
  plan.service = *own;
  auto& timeline = call.model.simulation().timeline;
  const auto event = timeline.add(plan);
  if (!event) {
    const bool is_time = plan.cycle_time < Duration::zero() || plan.delta_time < Duration::zero() ||
                         orrery::after(timeline.now(), plan.delta_time) == orrery::never;
    return call.refuse(is_time ? SMI_ERROR_TIME : SMI_ERROR_FULL, event.error());
  }
  return static_cast<SMIId>(*event);
}

int change_event(const SmiCall& call, SMIId event, const orrery::EventChange& change) {
  const auto range = call.model.resources().service_range;
  const auto changed = range ? call.model.simulation().timeline.change(
                                   static_cast<EventId>(event), range->first, range->second, change)
                             : orrery::refusal(orrery::no_such_event);
  if (changed) {
    return 0;
  }
  return changed.error() == orrery::no_such_event ? call.refuse(SMI_ERROR_ID, not_pending)
                                                  : call.refuse(SMI_ERROR_TIME, changed.error());
}

}  // namespace

SMIId SMIExtScheduleEvent(SMIId service, SMITime cycle_time, SMITime delta_time) {
  return smi_call(__func__, event_phases, [&](const SmiCall& call) {
    return add_event(call, service,
                     {.cycle_time = Duration(cycle_time), .delta_time = Duration(delta_time)});
  });
}

SMIId SMIScheduleRepeats(SMIId service, SMITime cycle_time, SMITime delta_time, int32_t repeats) {
  return smi_call(__func__, event_phases, [&](const SmiCall& call) -> SMIId {
    if (cycle_time == 0 && repeats != 0) {
      return call.refuse(SMI_ERROR_TIME, "an event that repeats needs a cycle time");
    }
    return add_event(call, service, {{}, Duration(cycle_time), Duration(delta_time), repeats});
  });
}

SMIId SMIScheduleImmediate(SMIId service) {
  return smi_call(__func__, event_phases, [&](const SmiCall& call) {
    return add_event(call, service, {.is_immediate = true});
  });
}

int SMISetEventCycle(SMIId event, SMITime cycle_time) {
  return smi_call<int>(__func__, event_phases, [&](const SmiCall& call) {
    return change_event(call, event, {.cycle_time = Duration(cycle_time)});
  });
}

int SMISetEventRepeats(SMIId event, int32_t repeats) {
  return smi_call<int>(__func__, event_phases, [&](const SmiCall& call) {
    return change_event(call, event, {.repeats = repeats});
  });
}

int SMISetEventTime(SMIId event, SMITime time) {
  return smi_call<int>(__func__, event_phases, [&](const SmiCall& call) {
    return change_event(call, event, {.next_time = orrery::SimTime(Duration(time))});
  });
}

int SMIExtDeleteEvent(SMIId event) {
  return smi_call<int>(__func__, event_phases, [&](const SmiCall& call) -> int {
    const auto range = call.model.resources().service_range;
    const bool is_removed = range && call.model.simulation().timeline.remove(
                                         static_cast<EventId>(event), range->first, range->second);
    return is_removed ? 0 : call.refuse(SMI_ERROR_ID, not_pending);
  });
}

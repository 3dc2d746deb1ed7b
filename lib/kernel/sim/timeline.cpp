#include "orrery/sim/timeline.hpp"

#include "orrery/sim/run_ahead.hpp"

namespace orrery {
namespace {

EarlyEvent* early_event_of(ServiceId first, ServiceId last) {
  auto* early = RunAhead::event();
  return early != nullptr && first <= early->service && early->service <= last ? early : nullptr;
}

}  // namespace

Attempt<EventId> Timeline::add(const EventPlan& plan) {
  if (auto* early = RunAhead::event(); early != nullptr && early->keep(plan, now())) {
    return early->successor;
  }
  RunAhead::await_turn();
  return add_in_turn(plan);
}

void Timeline::finish() {
  RunAhead::await_turn();
  finish_in_turn();
}

bool Timeline::remove(EventId event, ServiceId first, ServiceId last) {
  if (auto* early = early_event_of(first, last); early != nullptr && early->keep_removal(event)) {
    return true;
  }
  RunAhead::await_turn();
  return remove_in_turn(event, first, last);
}

Attempt<> Timeline::change(EventId event, ServiceId first, ServiceId last,
                           const EventChange& change) {
  if (auto* early = early_event_of(first, last);
      early != nullptr && early->keep(event, change, now())) {
    return {};
  }
  RunAhead::await_turn();
  return change_in_turn(event, first, last, change);
}

WaitOutcome Timeline::wait_erased(const Wait& wait, ErasedPoll poll, void* context) {
  RunAhead::await_turn();
  const bool is_for_a_model = wait.pauses_time && wait.is_input;
  return is_abandoned_ && is_for_a_model ? WaitOutcome::cancelled
                                         : wait_in_turn(wait, poll, context);
}

}  // namespace orrery

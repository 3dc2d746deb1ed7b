#include "orrery/sim/run_ahead.hpp"

namespace orrery {

bool EarlyEvent::keep(const EventPlan& plan, SimTime now) noexcept {
  const bool can_wait = effect.index() == 0 && successor != EventId{} && !plan.is_immediate &&
                        plan.cycle_time >= Duration::zero() && plan.delta_time > Duration::zero() &&
                        after(now, plan.delta_time) != never;
  effect = can_wait ? plan : effect;
  return can_wait;
}

bool EarlyEvent::keep(EventId changed, const EventChange& change, SimTime now) noexcept {
  const bool can_wait = effect.index() == 0 && changed == id && successor == EventId{} &&
                        change.next_time != now && check_change(change, cycle_time, now);
  effect = can_wait ? change : effect;
  return can_wait;
}

bool EarlyEvent::keep_removal(EventId removed) noexcept {
  const bool can_wait = effect.index() == 0 && removed == id;
  effect = can_wait ? Removal() : effect;
  return can_wait;
}

bool EarlyEvent::apply_effect(EventScheduler& scheduler) const {
  if (const auto* plan = std::get_if<EventPlan>(&effect)) {
    return scheduler.add(*plan) == successor;
  }
  if (const auto* change = std::get_if<EventChange>(&effect)) {
    return scheduler.change(id, *change).has_value();
  }
  return !std::holds_alternative<Removal>(effect) || scheduler.remove(id);
}

}  // namespace orrery

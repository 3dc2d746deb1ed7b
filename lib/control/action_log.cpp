#include "orrery/control/action_log.hpp"

namespace orrery::checks {
namespace {

std::vector<Leg> with_each_step_twice(const std::vector<Leg>& legs) {
  std::vector<Leg> longer;
  for (const auto& leg : legs) {
    longer.push_back(leg);
    if (leg.is_step) {
      longer.emplace_back(leg).delay = Duration(1);
    }
  }
  return longer;
}

}  // namespace

void ActionLog::add(const std::vector<SignalFlow::Node>& entrances, SimTime time) {
  last_ = std::max(last_.value_or(time), time);
  for (const auto entrance : entrances) {
    latest_[entrance] = time;
  }
}

Lag ActionLog::lag(SignalFlow& flow, std::optional<SignalFlow::Node> writer, Look look,
                   SimTime start_time) const {
  Lag lag;
  if (!writer || !last_) {
    return lag;
  }
  lag.write.emplace(flow.next_write(*writer), *last_, start_time);
  for (const auto& [entrance, time] : latest_) {
    if (look == Look::instant && time < waited_until_) {
      continue;
    }
    auto route = flow.route(entrance, *writer);
    if (!route || after(time, 2 * route->longest) < waited_until_) {
      continue;  // It never arrives, or did so long ago.
    }
    if (look == Look::within) {
      lag.late_effects.emplace_back(with_each_step_twice(route->legs), time, start_time);
    }
    lag.effects.emplace_back(std::move(route->legs), time, start_time);
  }
  return lag;
}

}  // namespace orrery::checks

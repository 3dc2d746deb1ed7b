#include "orrery/checks/action_log.hpp"

namespace orrery::checks {
namespace {

/// Gives each step a second one, where `delay_of` says that the model needs it to show an input.
template <class DelayOf>
std::vector<Leg> with_second_steps(const std::vector<Leg>& legs, DelayOf delay_of) {
  std::vector<Leg> longer;
  for (const auto& leg : legs) {
    longer.push_back(leg);
    if (const auto delay = leg.is_step ? delay_of(leg) : Duration(); delay > Duration()) {
      longer.emplace_back(leg).delay = delay;
    }
  }
  return longer;
}

/// A model with cyclic events works in those, and its next step publishes what they have done.
std::vector<Leg> at_the_soonest(const std::vector<Leg>& legs) {
  return with_second_steps(legs, [](const Leg& step) { return step.shortest_cycle; });
}

/// Any model may be a step late, and it may be a slower event that reads the input.
std::vector<Leg> at_the_latest(const std::vector<Leg>& legs, Duration span) {
  return with_second_steps(legs, [span](const Leg& step) {
    return std::max(std::clamp(span, step.shortest_cycle, step.longest_cycle), Duration(1));
  });
}

SimTime end_at_worst(const std::vector<Leg>& legs, SimTime time) {
  for (const auto& leg : legs) {
    time = after(after(after(time, leg.delay), leg.period), leg.patience);
  }
  return time;
}

}  // namespace

void ActionLog::add(const std::vector<SignalFlow::Node>& entrances, SimTime time, SimTime entry) {
  last_ = std::max(last_.value_or(time), time);
  for (const auto entrance : entrances) {
    latest_[entrance] = entry;
  }
}

Lag ActionLog::lag(SignalFlow& flow, std::optional<SignalFlow::Node> writer, const CursorWait& wait,
                   SimTime start_time) const {
  Lag lag;
  if (!writer || !last_) {
    return lag;
  }
  const bool is_span = wait.is_span();
  if (is_span || flow.has_unknown_ways()) {
    lag.effects.emplace_back(flow.next_write(SignalFlow::clock), *last_, start_time);
  }
  auto last_that_arrives = SimTime::min();
  for (const auto& [entrance, time] : latest_) {
    const auto route = flow.route(entrance, *writer);
    if (route.empty()) {
      if (flow.is_transmission(entrance)) {
        lag.effects.emplace_back(flow.next_write(entrance), time, start_time);
      }
      continue;
    }
    last_that_arrives = std::max(last_that_arrives, time);
    auto latest = at_the_latest(route, wait.length);
    // A procedure that has waited, and then looks at one tick, has chosen that tick.
    if ((is_span ? end_at_worst(latest, time) : time) < waited_until_) {
      continue;
    }
    lag.effects.emplace_back(at_the_soonest(route), time, start_time);
    if (wait.kind != CursorWait::Kind::reading) {
      lag.late_effects.emplace_back(std::move(latest), time, start_time);
    }
  }
  if (last_that_arrives != SimTime::min()) {
    lag.write.emplace(flow.next_write(*writer), last_that_arrives, start_time);
  }
  return lag;
}

std::optional<SimTime> ActionLog::soonest(SignalFlow& flow, SignalFlow::Node writer,
                                          SimTime start_time) const {
  std::optional<SimTime> soonest;
  for (const auto& [entrance, time] : latest_) {
    if (const auto route = flow.route(entrance, writer); !route.empty()) {
      auto arrival = time;
      for (const auto& leg : at_the_soonest(route)) {
        // What a message brings is there only once it has ended.
        arrival = Arrival({leg}, arrival, start_time).earliest() + Duration(leg.delivery ? 1 : 0) +
                  leg.slack;
      }
      soonest = std::max(soonest.value_or(arrival), arrival);
    }
  }
  return soonest;
}

}  // namespace orrery::checks

#include "orrery/sim/steering.hpp"

#include <algorithm>
#include <array>

namespace orrery {

Steering::Phase Steering::next(Phase phase, Event event) noexcept {
  using enum Phase;
  constexpr auto held = stopping_in_standby;
  // clang-format off
  static constexpr std::array<std::array<Phase, 4>, 6> transitions{{
      //              start     pause     halt     stop
      /* running  */ {running,  pausing,  standby, stopping},
      /* pausing  */ {pausing,  pausing,  standby, stopping},
      /* stopping */ {stopping, stopping, held,    stopping},
      /* standby  */ {running,  standby,  standby, held},
      /* held     */ {held,     held,     held,    held},
      /* ended    */ {ended,    ended,    ended,   ended},
  }};
  // clang-format on
  return transitions[static_cast<std::size_t>(phase)][static_cast<std::size_t>(event)];
}

void Steering::take(Event event) noexcept {
  move_to(next(phase_, event));
  settle();
}

void Steering::move_to(Phase phase) noexcept {
  const auto before = state();
  phase_ = phase;
  if (state() != before) {
    host_.enter(state());
  }
}

void Steering::settle() noexcept {
  const auto awaits_peers = [this] { return is_executing() && host_.is_in_lock_step(); };
  if (phase_ == Phase::pausing && !awaits_peers()) {
    move_to(next(phase_, Event::halt));
  } else if (intent() == Intent::stop && !host_.is_waiting() &&
             (!awaits_peers() || is_grace_over())) {
    end_as_stopped();
  }
}

Attempt<> Steering::start() noexcept {
  if (is_executing() && !is_goal_awaited_) {
    return {};
  }
  return run_until(never).map([this] { is_goal_awaited_ = false; });
}

Attempt<> Steering::run_until(SimTime time) noexcept {
  if (phase_ == Phase::ended) {
    return check_not_ended();
  }
  if (time < host_.now()) {
    return refusal("that time has passed");
  }
  if (host_.needs_arming()) {
    return refusal(
        "the run would drive real hardware, and the bench is not armed; check the harness, then "
        "use orrery arm, or --arm");
  }
  if (is_executing() && is_goal_awaited_) {
    return refusal("another step or run_until is under way; wait for it, or pause");
  }
  if (is_executing() || time > host_.now() || time >= stop_time_) {
    is_goal_awaited_ = true;
    goal_ = std::min(time, stop_time_);
    take(Event::start);
  }
  return {};
}

Attempt<> Steering::step(std::int64_t ticks) noexcept {
  if (is_executing()) {
    return refusal("the run is executing; pause it before stepping");
  }
  if (ticks < 1) {
    return refusal("a step is one tick or more");
  }
  return run_until(ticks > Duration::max() / dt_ ? never
                                                 : after(host_.next_tick_time(), ticks * dt_));
}

Attempt<> Steering::pause() noexcept {
  return check_not_ended().map([this] { take(Event::pause); });
}

void Steering::stop(std::string_view reason) noexcept {
  if (phase_ != Phase::ended && intent() != Intent::stop) {
    stop_reason_ = FixedText(reason);
    stop_deadline_ = host_.wall_time() + stop_grace;
    take(Event::stop);
  }
}

Attempt<> Steering::check_not_ended() const noexcept {
  if (phase_ == Phase::ended) {
    return refusal("the run has ended; reset it, or load a scenario");
  }
  return {};
}

void Steering::reach_goal() noexcept {
  if (host_.now() >= stop_time_) {
    end({});
  } else {
    take(Event::pause);
  }
}

void Steering::follow(const Result<Decision>& decision) noexcept {
  if (!decision) {
    end({Ending::failed, decision.error().message});
  } else if (decision->intent == Intent::stop) {
    stop_reason_ = intent() == Intent::stop ? stop_reason_ : decision->reason;
    end_as_stopped();
  } else if (decision->intent == Intent::pause) {
    halt();
  } else if (phase_ == Phase::standby) {
    start();
  }
}

void Steering::end(Outcome outcome) noexcept {
  if (phase_ != Phase::ended) {
    host_.close(outcome);
    outcome_ = std::move(outcome);
    move_to(Phase::ended);
  }
}

void Steering::renew_grace() noexcept {
  if (intent() == Intent::stop) {
    stop_deadline_ = host_.wall_time() + stop_grace;
  }
}

RunState Steering::state() const noexcept {
  if (phase_ != Phase::ended) {
    return is_executing() ? RunState::executing : RunState::standby;
  }
  if (outcome_.ending == Ending::completed) {
    return RunState::completed;
  }
  return outcome_.ending == Ending::stopped ? RunState::stopped : RunState::failed;
}

Intent Steering::intent() const noexcept {
  if (phase_ == Phase::stopping || phase_ == Phase::stopping_in_standby) {
    return Intent::stop;
  }
  return phase_ == Phase::pausing ? Intent::pause : Intent::proceed;
}

}  // namespace orrery

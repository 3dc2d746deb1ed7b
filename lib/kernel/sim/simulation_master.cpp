#include "orrery/sim/simulation_master.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/sim/guarded.hpp"
#include "orrery/sim/stream.hpp"

namespace orrery {

using Stage = Participant::Stage;

SimulationMaster::SimulationMaster(const SimulationSettings& settings,
                                   std::unique_ptr<TickSource> tick_source,
                                   std::unique_ptr<SyncProtocol> sync, Srdb srdb)
    : simulation_(settings, timeline_, std::move(srdb)),
      live_(simulation_, std::move(tick_source)),
      timeline_(simulation_, *this, live_.tick_source().clock()),
      sync_(std::move(sync)) {
  simulation_.intake.face(live_);
}

SimulationMaster::~SimulationMaster() {
  attend_ = nullptr;
  environment().observers = {};
  for (auto* stream : simulation_.streams) {
    stream->end();
  }
  recorded_.play(nullptr);
  steering_.end({Ending::stopped, "stopped by unloading"});
}

void SimulationMaster::replay(InputSource* source) {
  recorded_.play(source);
  simulation_.intake.face(recorded_);
}

Result<> SimulationMaster::connect(std::string_view from, std::string_view to) {
  return simulation_.wiring.connect(from, to, simulation_.settings.converts_units);
}

Result<> SimulationMaster::schedule_command(SimTime at, std::string_view name, const Value& value) {
  executive_.end_models();
  return simulation_.find_command(name)
      .and_then([&](CommandId target) { return simulation_.commands.prepare(target, value); })
      .and_then([&](const Command& command) -> Result<> {
        const auto added = simulation_.schedule.add(at, command, SourceId("scenario"));
        return added ? Result<>() : failure(std::string(added.error()));
      });
}

Result<> SimulationMaster::initialise(const std::function<Result<>()>& restore) {
  if (std::exchange(is_initialised_, true)) {
    return {};
  }
  ThreadMaths::set(simulation_.settings.maths);
  executive_.end_models();
  const auto open_inside = [&] {
    return simulation_.participants.open(Stage::processor, Stage::workers).and_then([&] {
      return executive_.seal();
    });
  };
  const auto open_outside = [&] {
    if (auto* clock = environment().tick_source().clock()) {
      executive_.measure_by(*clock);
    }
    return environment().open().and_then(
        [&] { return executive_.prepare_threads(environment().tick_source()); });
  };
  auto ready = check_settings(simulation_.settings)
                   .and_then(open_inside)
                   .and_then([&] { return restore ? restore() : Result<>(); })
                   .and_then(open_outside);
  if (ready) {
    for (auto* stream : simulation_.streams) {
      stream->begin();
    }
    adopt_speed();
    publish(state());
  } else {
    steering_.end({Ending::failed, ready.error().message});
  }
  return ready;
}

Result<> SimulationMaster::replay_until(InputSource& source, SimTime time) {
  Recorded past;
  past.play(&source);
  auto& present = simulation_.intake.face(past);
  const auto started = steering_.run_until(time);
  for (std::uint64_t instants = 1; steering_.is_executing() && now() < time; ++instants) {
    advance();
    if (instants % 1024 == 0 && attend_ && !attend_()) {
      steering_.stop("loading was stopped");
    }
  }
  steering_.halt();
  if (started && state() == RunState::standby) {
    past.admit_inputs();
  }
  simulation_.intake.face(present);

  if (started && state() == RunState::standby) {
    return {};
  }
  const std::string_view why = started ? outcome().reason : started.error();
  return failure(
      fmt::format("replaying up to {} s, the run ended at {} s: {}", format_seconds(time),
                  format_seconds(now()), why.empty() ? "it was complete" : why),
      Blame::run);
}

Result<> SimulationMaster::run(SimTime time) {
  if (auto ready = initialise(); !ready) {
    return ready;
  }
  if (const auto started = steering_.run_until(time); !started) {
    return failure(std::string(started.error()));
  }
  while (steering_.is_executing()) {
    advance();
  }
  return state() == RunState::failed ? failure(outcome().reason, outcome().blame) : Result<>();
}

/// False if the run halts or ends here instead.
template <class Outside>
[[gnu::always_inline]] inline bool SimulationMaster::may_run(Outside& environment,
                                                             SimTime instant) {
  simulation_.notices.set_time(instant);
  // A run that halts at a time has run nothing at it, and inputs are no exception.
  if (instant < steering_.goal() || instant >= simulation_.settings.stop_time) {
    environment.admit_inputs();
  }
  if (instant >= steering_.goal()) {
    steering_.reach_goal();
  } else if (environment.needs_arming()) {
    steering_.pause();  // Another thread has made the outputs safe, while a model was stuck.
  }
  if (environment.awaits_exchange(instant) && steering_.is_executing() &&
      instant == executive_.next_tick_time()) {
    steering_.follow(environment.exchange(instant, steering_.intent()));
  }
  return steering_.is_executing();
}

/// `Outside` is the environment's own class, so that its calls are inlined.
template <class Outside>
[[gnu::always_inline]] inline void SimulationMaster::advance_in(Outside& environment) noexcept {
  const auto instant = now();
  const auto tick_index = executive_.ticks();
  auto& tick_source = environment.tick_source();
  auto* meter = executive_.meter();
  try {
    const auto release = tick_source.await(instant);
    if (!release || !may_run(environment, instant)) {
      return;
    }
    tick_source.begin(instant);
    if (meter) {
      meter->begin_instant(*release);
    }
    // In lock-step the run may have to go past its goal, to a tick that all can halt at.
    const auto goal =
        steering_.goal() > instant ? steering_.goal() : simulation_.settings.stop_time;
    executive_.run(environment, std::min(goal, landmark_));
  } catch (...) {
    return end_by_exception();
  }
  if (!steering_.is_executing()) {
    return;
  }
  publish(RunState::executing);
  if (meter) {
    meter->after_services();
  }
  if (executive_.ticks() != tick_index) {
    const auto dt = simulation_.settings.dt;
    for (auto* observer : environment.observers.of_ticks) {
      observer->observe({tick_index, instant, dt, to_seconds(dt)});
    }
    steering_.give_turn();
  }
  if (meter) {
    review(tick_source, instant);
  }
  if (timeline_.is_finishing()) {
    steering_.end({});
  }
  if (simulation_.intake.has_lost_input()) {
    steering_.end(
        {Ending::failed,
         "some of the run's inputs could not be kept, as the disk had stopped taking them",
         Blame::host});
  }
  if (now() >= landmark_ && landmark_ != never && !has_ended(state())) {
    landmark_ = on_landmark_();
  }
}

void SimulationMaster::advance() noexcept {
  ++heartbeat_;
  ThreadMaths::set(simulation_.settings.maths);  // The thread may take turns between runs.
  if (!steering_.is_running()) {
    steering_.settle();
    if (!steering_.is_executing()) {
      return;
    }
  }
  if (&environment() == &live_) {
    advance_in(live_);
  } else {
    advance_in(static_cast<Recorded&>(environment()));
  }
}

void SimulationMaster::review(TickSource& tick_source, SimTime instant) noexcept {
  auto& meter = *executive_.meter();
  meter.close_instant(executive_.ticks() - 1, instant);
  if (const auto overrun = tick_source.review(instant, now())) {
    meter.report(*overrun, simulation_.notices);
    if (overrun->ends_run) {
      steering_.end(
          {Ending::failed, fmt::format("overrun at {} s, and bench.overrun is stop: {}",
                                       format_seconds(instant), meter.explain(*overrun))});
    }
  }
}

Duration SimulationMaster::stand_by() noexcept {
  using namespace std::chrono_literals;
  ++heartbeat_;
  steering_.settle();
  if (auto health =
          state() == RunState::standby ? simulation_.participants.check_health() : Result<>();
      !health) {
    steering_.end({Ending::failed, std::move(health.error().message)});
  }
  if (state() != RunState::standby || !live_.has_links()) {
    return 50ms;
  }
  steering_.follow(environment().poll_standby());
  return 2ms;
}

Attempt<> SimulationMaster::arm() noexcept {
  return steering_.check_not_ended().and_then([this]() -> Attempt<> {
    if (auto armed = simulation_.bench.arm(); !armed) {
      steering_.end({Ending::failed, std::move(armed.error().message), Blame::host});
      return refusal("a device could not be armed, and the run has failed; see its status");
    }
    return {};
  });
}

Attempt<> SimulationMaster::disarm() noexcept {
  simulation_.bench.make_safe();
  return needs_arming() && !has_ended(state()) ? steering_.pause() : Attempt<>();
}

Attempt<> SimulationMaster::set_speed(double factor) noexcept {
  return environment().set_speed(factor, now()).map([this] { adopt_speed(); });
}

std::optional<double> SimulationMaster::speed() const noexcept {
  return speed_.get() > 0 ? std::optional(speed_.get()) : std::nullopt;
}

void SimulationMaster::adopt_speed() noexcept {
  const auto& tick_source = environment().tick_source();
  speed_.set(tick_source.speed().value_or(0));
  executive_.set_frame(tick_source.frame());
}

bool SimulationMaster::has_time_to_spare(SimTime before) noexcept {
  return !steering_.is_executing() || environment().tick_source().has_time_to_spare(before);
}

Attempt<Admission> SimulationMaster::admit(const Input& input) noexcept {
  if (const auto open = steering_.check_not_ended(); !open) {
    return refusal(open.error());
  }
  ThreadMaths::set(simulation_.settings.maths);
  simulation_.notices.set_time(now());
  simulation_.faults.settle(now());
  const auto act = [&]<class Action>(const Action& action) -> Attempt<Admission> {
    if constexpr (std::is_same_v<Action, ServiceCall>) {
      return admit_call(input, action.service);
    } else if constexpr (std::is_same_v<Action, Halt>) {
      steering_.end(
          {action.has_failed ? Ending::failed : Ending::stopped, std::string(action.reason)});
      return Admission{now()};
    } else {
      return orrery::admit(action, input.source, simulation_);
    }
  };
  try {
    return std::visit(act, input.action);
  } catch (...) {
    end_by_exception();
    return refusal("the service did not return, and the run has ended; see its status");
  }
}

Admission SimulationMaster::admit_call(const Input& input, ServiceId service) {
  const Admission admission{now()};
  simulation_.intake.show(input, admission);  // First, as the service may not return.
  executive_.call_between_instants(service, is_pacing());
  if (timeline_.is_finishing()) {
    steering_.end({});
  }
  return admission;
}

bool SimulationMaster::keep_waiting() noexcept {
  ++heartbeat_;
  if (!attend_) {
    return true;
  }
  executive_.show_time_of_last_tick(true);
  is_attending_ = true;
  const bool is_wanted = attend_();
  is_attending_ = false;
  executive_.show_time_of_last_tick(false);
  return is_wanted && !steering_.is_grace_over();
}

void SimulationMaster::excuse(Duration waited) noexcept {
  if (is_pacing()) {
    environment().tick_source().excuse(now(), waited);
    executive_.meter()->skip(waited);
  }
}

void SimulationMaster::enter(RunState state) noexcept {
  if (state == RunState::executing) {
    simulation_.participants.start(now());
  } else if (state == RunState::standby) {
    simulation_.participants.pause(now());
  }
  publish(state);
}

// The peers hear first, as they are waiting. The devices outlast the models, whose buses fetch
// their last messages from them.
void SimulationMaster::close(Outcome& outcome) noexcept {
  const auto close_all = [&](std::initializer_list<Stage> stages) {
    for (const auto stage : stages) {
      simulation_.participants.close(stage, now(), outcome);
    }
  };
  simulation_.bench.release();
  close_all({Stage::pacing, Stage::link});
  if (outcome.ending != Ending::completed) {
    const bool has_failed = outcome.ending == Ending::failed;
    const Halt halt{has_failed, has_failed && executive_.is_in_instant(), outcome.reason};
    simulation_.intake.show(Input{halt, SourceId("simulator")}, Admission{now()});
  }
  steering_.renew_grace();
  close_all({Stage::models, Stage::workers, Stage::device, Stage::processor});
  if (executive_.has_delegate()) {
    sync_.reset();  // Frees the session for the next run and its workers.
  }
  if (outcome.ending != Ending::failed && is_initialised_) {
    executive_.publish_final_values();
  }
}

void SimulationMaster::end_by_exception() noexcept {
  const auto* who = executive_.take_culprit();
  timeline_.abandon_waits();
  try {
    throw;
  } catch (const Cancellation&) {
    steering_.end_as_stopped();
  } catch (const Interruption& interruption) {
    steering_.end({Ending::failed, interruption.what(),
                   interruption.blame == Blame::host ? Blame::host : Blame::run});
  } catch (...) {
    steering_.end(
        {Ending::failed, describe_exception(now(), who != nullptr ? *who : "the simulator")});
  }
}

}  // namespace orrery

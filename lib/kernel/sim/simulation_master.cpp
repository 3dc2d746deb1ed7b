#include "orrery/sim/simulation_master.hpp"

#include <algorithm>

#include "orrery/sim/guarded.hpp"
#include "orrery/sim/software_tick_source.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view has_ended_refusal = "the run has ended; reset it, or load a scenario";

/// What a stop leaves to a wait that is under way, and again to the teardown. Twice this, and the
/// closing of the links, fit well within the two seconds that a signal may take.
constexpr Duration stop_grace = 300ms;

}  // namespace

SimulationMaster::SimulationMaster(const SimulationSettings& settings,
                                   std::unique_ptr<TickSource> tick_source,
                                   std::unique_ptr<SyncProtocol> sync, Srdb srdb)
    : simulation_(settings, timeline_, std::move(srdb)),
      tick_source_(std::move(tick_source)),
      timeline_(simulation_, *this, tick_source_->clock()),
      sync_(std::move(sync)),
      sim_time_(*simulation_.parameters.declare({.name = "svf.sim_time", .unit = "s"}, "svf")) {
  // Being the first event is what puts the tick first at each instant.
  simulation_.scheduler.schedule(ServiceTable::tick, settings.dt, Duration::zero());
}

SimulationMaster::~SimulationMaster() {
  attend_ = nullptr;
  simulation_.intake.show_to(nullptr);
  simulation_.intake.draw_on(nullptr);
  if (!has_ended(state_)) {
    end(RunState::stopped, "stopped by unloading");
  }
}

Result<> SimulationMaster::add(std::unique_ptr<ModelAdapter> model,
                               std::optional<Duration> period) {
  if (digested_words_) {
    return failure("models are added before the first command, and before the run is initialised");
  }
  return models_.add(std::move(model), period.value_or(simulation_.settings.dt)).map([this] {
    knows_stop_time_ = knows_stop_time_ || models_[models_.size() - 1].traits().knows_stop_time;
  });
}

void SimulationMaster::end_models() {
  if (!digested_words_) {
    digested_words_ = simulation_.parameters.slots().words().size();
    simulation_.commands.declare_unheard();
    simulation_.faults.add_site(port_faults_);
  }
}

Result<> SimulationMaster::connect(std::string_view from, std::string_view to) {
  return simulation_.wiring.connect(from, to, simulation_.settings.converts_units);
}

Result<> SimulationMaster::schedule_command(SimTime at, std::string_view name, const Value& value) {
  end_models();
  return simulation_.find_command(name)
      .and_then([&](CommandId target) { return simulation_.commands.prepare(target, value); })
      .and_then([&](const Command& command) -> Result<> {
        const auto added = simulation_.schedule.add(at, command, SourceId("scenario"));
        return added ? Result<>() : failure(std::string(added.error()));
      });
}

void SimulationMaster::use_emulator(std::unique_ptr<Emulator> emulator) {
  emulator_ = std::move(emulator);
  simulation_.emulator = emulator_.get();
}

void SimulationMaster::leave_bench() {
  idle_tick_source_ = std::exchange(tick_source_, std::make_unique<SoftwareTickSource>());
  simulation_.bench.forget_devices();
}

Result<> SimulationMaster::initialise(const std::function<Result<>()>& restore) {
  const auto& settings = simulation_.settings;
  if (std::exchange(initialised_, true)) {
    return {};
  }
  end_models();
  auto ready = check_settings(settings)
                   .and_then([&] { return emulator_ ? emulator_->start() : Result<>(); })
                   .and_then([&] { return start_models(); })
                   .map([&] {
                     simulation_.scheduler.seal(settings.pools.events);
                     simulation_.schedule.seal(settings.pools.commands);
                     simulation_.faults.seal(settings.pools.faults);
                     port_faults_.seal();
                     simulation_.nan_watch.seal(simulation_.wiring, digested_words());
                   })
                   .and_then([&] { return restore ? restore() : Result<>(); })
                   .and_then([&] { return idle_tick_source_ ? Result<>() : links_.open(); })
                   .and_then([&] { return simulation_.bench.open(); });
  if (ready) {
    if (auto* clock = tick_source_->clock()) {
      meter_ = std::make_unique<CostMeter>(*clock, models_);
    }
    // Last, so that the memory which it locks is all there.
    ready = tick_source_->prepare(settings.dt, simulation_.notices);
  }
  if (!ready) {
    if (!has_ended(state_)) {
      end(RunState::failed, ready.error().message);
    }
    return ready;
  }
  adopt_speed();
  enter(RunState::standby);
  return {};
}

Result<> SimulationMaster::replay_until(InputSource& source, SimTime time) {
  auto& intake = simulation_.intake;
  auto own_tick_source = std::exchange(tick_source_, std::make_unique<SoftwareTickSource>());
  auto observers = std::exchange(observers_, {});
  auto digest_observers = std::exchange(digest_observers_, {});
  auto* witness = intake.show_to(nullptr);
  auto* other_source = intake.draw_on(&source);

  const auto started = run_until(time);
  for (std::uint64_t instants = 1; state_ == RunState::executing && now() < time; ++instants) {
    advance();
    if (instants % 1024 == 0 && attend_ && !attend_()) {
      stop("loading was stopped");
    }
  }
  halt();
  if (started && state_ == RunState::standby) {
    source.before_instant();
  }
  ticks_exchanged_ = ticks_;

  intake.draw_on(other_source);
  intake.show_to(witness);
  digest_observers_ = std::move(digest_observers);
  observers_ = std::move(observers);
  tick_source_ = std::move(own_tick_source);
  if (started && state_ == RunState::standby) {
    return {};
  }
  return failure("replaying up to " + format_seconds(time) + " s, the run ended at " +
                     format_seconds(now()) + " s: " +
                     (!started          ? std::string(started.error())
                      : reason_.empty() ? "it was complete"
                                        : reason_),
                 Blame::run);
}

Result<> SimulationMaster::start_models() {
  if (auto initialised = models_.initialise(); !initialised) {
    return initialised;
  }
  models_.publish_initial_values();
  if (const auto failed = start_from_inputs(models_, simulation_)) {
    return failure(could_not_start(failed->model_id, failed->cause));
  }
  simulation_.wiring.apply();
  return guarded("a worker", Blame::run, [&] {
    if (delegate_) {
      delegate_->prepare();
    }
    return Result<>();
  });
}

Result<> SimulationMaster::run(SimTime time) {
  if (auto ready = initialise(); !ready) {
    return ready;
  }
  if (const auto started = run_until(time); !started) {
    return failure(std::string(started.error()));
  }
  while (state_ == RunState::executing) {
    advance();
  }
  return state_ == RunState::failed ? failure(reason_, blame_) : Result<>();
}

Attempt<> SimulationMaster::start() noexcept {
  if (state_ == RunState::executing && !has_goal_) {
    return {};
  }
  return run_until(never).map([this] { has_goal_ = false; });
}

Attempt<> SimulationMaster::run_until(SimTime time) noexcept {
  if (has_ended(state_)) {
    return refusal(has_ended_refusal);
  }
  if (time < now()) {
    return refusal("that time has passed");
  }
  // A run is restored by replay before its devices are opened.
  if (simulation_.bench.needs_arming() && simulation_.intake.source() == nullptr) {
    return refusal(
        "the run would drive real hardware, and the bench is not armed; check the harness, then "
        "use orrery arm, or --arm");
  }
  if (state_ == RunState::executing && has_goal_) {
    return refusal("another step or run_until is under way; wait for it, or pause");
  }
  if (state_ == RunState::standby && time == now() && time < simulation_.settings.stop_time) {
    return {};
  }
  has_goal_ = true;
  goal_ = std::min(time, simulation_.settings.stop_time);
  if (state_ == RunState::standby) {
    links_.resume();
    tick_source_->start(now());
    enter(RunState::executing);
  }
  return {};
}

Attempt<> SimulationMaster::step(std::int64_t ticks) noexcept {
  if (state_ == RunState::executing) {
    return refusal("the run is executing; pause it before stepping");
  }
  if (ticks < 1) {
    return refusal("a step is one tick or more");
  }
  const auto dt = simulation_.settings.dt;
  return run_until(ticks > Duration::max() / dt ? never : after(next_tick_time(), ticks * dt));
}

Attempt<> SimulationMaster::pause() noexcept {
  if (has_ended(state_)) {
    return refusal(has_ended_refusal);
  }
  if (state_ == RunState::executing && links_.is_in_lock_step()) {
    intent_ = std::max(intent_, Intent::pause);
  } else {
    halt();
  }
  return {};
}

Attempt<> SimulationMaster::arm() noexcept {
  if (has_ended(state_)) {
    return refusal(has_ended_refusal);
  }
  if (auto armed = simulation_.bench.arm(); !armed) {
    blame_ = Blame::host;
    end(RunState::failed, std::move(armed.error().message));
    return refusal("a device could not be armed, and the run has failed; see its status");
  }
  finish_stopping();  // One may have been asked for while a device waited.
  return {};
}

Attempt<> SimulationMaster::disarm() noexcept {
  simulation_.bench.make_safe();
  return simulation_.bench.needs_arming() && !has_ended(state_) ? pause() : Attempt<>();
}

Attempt<> SimulationMaster::set_speed(double factor) noexcept {
  if (!simulation_.bench.devices().empty()) {
    return refusal(
        "the speed cannot change while real hardware is attached: it keeps its own time");
  }
  if (links_.keeps_own_time()) {
    return refusal("the speed cannot change beside a free-running peer: it keeps its own time");
  }
  return tick_source_->set_speed(factor, now()).map([this] { adopt_speed(); });
}

void SimulationMaster::stop(std::string_view reason) noexcept {
  if (has_ended(state_) || intent_ == Intent::stop) {
    return;
  }
  intent_ = Intent::stop;
  stop_reason_ = FixedText(reason);
  stop_deadline_ = timeline_.wall_time() + stop_grace;
  finish_stopping();
}

/// Ends a run that has been asked to stop, unless it is in a wait or its peers may yet agree. So it
/// follows all that may wait (an instant, a service call, arming), and halting, which ends
/// lock-step.
bool SimulationMaster::finish_stopping() noexcept {
  if (intent_ != Intent::stop || is_attending_ ||
      (state_ == RunState::executing && links_.is_in_lock_step() &&
       timeline_.wall_time() <= stop_deadline_)) {
    return false;
  }
  end(RunState::stopped, std::string(stop_reason_.view()));
  return true;
}

Duration SimulationMaster::stand_by() noexcept {
  show_life();

  if (state_ == RunState::standby) {
    auto health = (delegate_ ? delegate_->check_health() : Result<>()).and_then([this] {
      return emulator_ ? emulator_->check_health() : Result<>();
    });
    if (!health) {
      end(RunState::failed, std::move(health.error().message));
    }
  }
  if (state_ != RunState::standby || links_.empty()) {
    return 50ms;
  }
  if (follow(links_.poll_standby())) {
    start();
  }
  return 2ms;
}

/// Does what the links have brought about. True if that is to proceed.
bool SimulationMaster::follow(const Result<Decision>& decision) {
  if (!decision) {
    end(RunState::failed, decision.error().message);
  } else if (decision->intent == Intent::stop) {
    end(RunState::stopped,
        std::string((intent_ == Intent::stop ? stop_reason_ : decision->reason).view()));
  } else if (decision->intent == Intent::pause) {
    halt();
  }
  return decision && decision->intent == Intent::proceed;
}

Attempt<Admission> SimulationMaster::admit(const Input& input) noexcept {
  if (has_ended(state_)) {
    return refusal(has_ended_refusal);
  }
  simulation_.notices.set_time(now());
  simulation_.faults.settle(now());
  const auto act = [&]<class Action>(const Action& action) -> Attempt<Admission> {
    if constexpr (std::is_same_v<Action, ServiceCall>) {
      return admit_call(input, action.service);
    } else if constexpr (std::is_same_v<Action, Halt>) {
      end(action.has_failed ? RunState::failed : RunState::stopped, std::string(action.reason));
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
  if (is_pacing()) {
    meter_->begin_call();
  }
  is_in_instant_ = true;
  call(service);
  is_in_instant_ = false;
  if (is_pacing()) {
    meter_->end_call(*simulation_.services[service].name);
  }
  if (!finish_stopping() && timeline_.is_finishing()) {
    end(RunState::completed, "");
  }
  return admission;
}

SimTime SimulationMaster::next_tick_time() const noexcept {
  const auto& settings = simulation_.settings;
  return ticks_ == 0 ? settings.start_time
                     : after(settings.start_time + (ticks_ - 1) * settings.dt, settings.dt);
}

bool SimulationMaster::has_time_to_spare(SimTime before) noexcept {
  return state_ != RunState::executing || tick_source_->has_time_to_spare(before);
}

std::optional<double> SimulationMaster::speed() const noexcept {
  return speed_.get() > 0 ? std::optional(speed_.get()) : std::nullopt;
}

void SimulationMaster::adopt_speed() noexcept {
  speed_.set(tick_source_->speed().value_or(0));
  if (meter_) {
    meter_->set_frame(tick_source_->frame());
  }
}

void SimulationMaster::halt() noexcept {
  if (state_ == RunState::executing) {
    intent_ = intent_ == Intent::pause ? Intent::proceed : intent_;
    tick_source_->stop(now());
    enter(RunState::standby);
    finish_stopping();
  }
}

Result<> SimulationMaster::teardown_models() {
  const auto local = models_.teardown(&busy_with_);
  const auto remote = delegate_ ? delegate_->teardown() : Result<>();
  if (delegate_) {
    sync_.reset();  // Frees the session for the next run and its workers.
  }
  return local ? remote : local;
}

void SimulationMaster::end(RunState state, std::string reason) noexcept {
  simulation_.bench.make_safe();
  tick_source_->stop(now());
  const auto ending = state == RunState::stopped ? Ending::stopped : Ending::failed;
  links_.close(state == RunState::completed ? Ending::completed : ending, now(), reason);
  if (state != RunState::completed) {
    const bool has_failed = state == RunState::failed;
    simulation_.intake.show(
        Input{Halt{has_failed, has_failed && is_in_instant_, reason}, SourceId("simulator")},
        Admission{now()});
  }
  if (intent_ == Intent::stop) {
    stop_deadline_ = timeline_.wall_time() + stop_grace;
  }
  if (auto ended = teardown_models(); !ended && state != RunState::failed) {
    state = RunState::failed;
    reason = std::move(ended.error().message);
  }
  simulation_.bench.close();
  if (emulator_) {
    emulator_->stop();
  }
  // The drafts of a tick that was cut short are a mix of two.
  if (state != RunState::failed && !is_in_tick_ && initialised_) {
    models_.publish_final_values(now());
  }
  reason_ = std::move(reason);
  enter(state);
}

void SimulationMaster::end_by_exception() noexcept {
  const auto* who = busy_with_.get();
  busy_with_.set(nullptr);
  timeline_.abandon_waits();
  try {
    throw;
  } catch (const Cancellation&) {
    end(RunState::stopped, std::string(stop_reason_.view()));
  } catch (const Interruption& interruption) {
    blame_ = interruption.blame == Blame::host ? Blame::host : Blame::run;
    end(RunState::failed, interruption.what());
  } catch (...) {
    end(RunState::failed, describe_exception(now(), who != nullptr ? *who : "the simulator"));
  }
}

}  // namespace orrery

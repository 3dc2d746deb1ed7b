#include "orrery/sim/executive.hpp"

#include <xxhash.h>

#include "orrery/sim/bus.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/sim/model_start.hpp"

namespace orrery {

Executive::Executive(Simulation& simulation, const MasterTimeline& timeline)
    : simulation_(simulation),
      timeline_(timeline),
      sim_time_(*simulation.parameters.declare({.name = "svf.sim_time", .unit = "s"}, "svf")) {
  simulation.participants.add(Stage::models, *this);
  // Being the first event is what puts the tick first at each instant.
  simulation.scheduler.schedule(ServiceTable::tick, simulation.settings.dt, Duration::zero());
}

Result<> Executive::add(std::unique_ptr<ModelAdapter> model, Duration period, ThreadWish wish) {
  if (digested_words_) {
    return failure("models are added before the first command, and before the run is initialised");
  }
  return models_.add(std::move(model), period).map([&] { wishes_.push_back(std::move(wish)); });
}

void Executive::end_models() {
  if (!digested_words_) {
    digested_words_ = simulation_.parameters.slots().words().size();
    simulation_.commands.declare_unheard();
    simulation_.faults.add_site(port_faults_);
  }
}

std::optional<LanePlanFailure> Executive::use_threads(std::size_t count) {
  end_models();
  const auto is_told = [](const ThreadWish& wish) { return wish.thread.has_value(); };
  if (count > 1 || delegate_ || std::ranges::any_of(wishes_, is_told)) {
    auto plan = plan_lanes(models_, simulation_, wishes_, count);
    if (!plan) {
      return std::move(plan.error());
    }
    const auto has_lane = [](const Assignment& one) { return one.host || one.thread > 0; };
    assignments_ = std::ranges::any_of(*plan, has_lane) ? *plan : std::vector<Assignment>();
  }
  return std::nullopt;
}

void Executive::delegate_to(std::unique_ptr<Delegate> delegate) {
  delegate_ = std::move(delegate);
  simulation_.participants.add(Stage::workers, *delegate_);
}

Result<> Executive::open() {
  if (const auto failed = delegate_ && assignments_.empty() ? use_threads(1) : std::nullopt) {
    return failure(failed->cause);
  }
  if (auto initialised = models_.initialise(); !initialised) {
    return initialised;
  }
  models_.publish_initial_values();
  if (const auto failed = start_from_inputs(models_, simulation_)) {
    return failure(could_not_start(failed->model_id, failed->cause));
  }
  simulation_.wiring.apply();
  return {};
}

Result<> Executive::seal() {
  const auto& pools = simulation_.settings.pools;
  simulation_.scheduler.seal(pools.events);
  simulation_.schedule.seal(pools.commands);
  simulation_.faults.seal(pools.faults);
  port_faults_.seal();
  simulation_.nan_watch.seal(simulation_.wiring, digested_words(),
                             simulation_.settings.maths == Maths::portable);
  if (assignments_.empty()) {
    for (std::size_t index = 0; index < models_.size(); ++index) {
      runner_.steps().add(models_, index);
    }
    return {};
  }
  return guarded("starting bench.threads", Blame::host, [this] {
    lanes_ = std::make_unique<Lanes>(simulation_, models_, assignments_, runner_);
    lanes_->events().make_room();
    return Result<>();
  });
}

void Executive::measure_by(Clock& clock) {
  clock_ = &clock;
  costs_ = std::vector<Stopwatch::Cost>(models_.size());
  meter_ = std::make_unique<CostMeter>(clock, runner_.steps(), costs_);
  runner_.time_by(*meter_);
}

void Executive::set_frame(Duration frame) noexcept {
  if (meter_) {
    meter_->set_frame(frame);
  }
  if (meter_ && lanes_) {
    lanes_->set_frame(frame, *meter_, *clock_, costs_);
  }
}

void Executive::close(SimTime /*now*/, Outcome& outcome) noexcept {
  if (lanes_) {
    lanes_->close();
  }
  if (auto ended = models_.teardown(&runner_.busy_with()); !ended) {
    outcome.fail(std::move(ended.error().message));
  }
}

void Executive::publish_final_values() noexcept {
  if (!is_in_tick_) {  // The drafts of a tick that was cut short are a mix of two.
    models_.publish_final_values(now());
  }
}

// The five steps of the SVF tick.
void Executive::run_tick() {
  const auto t = now();
  for (auto* bus : simulation_.buses) {
    bus->before_tick(t);
  }
  is_in_tick_ = true;
  simulation_.parameters.write_real(sim_time_, to_seconds(t.time_since_epoch()), t);

  port_faults_.distort_inputs(t);
  models_.raise_kept_warnings();
  const Tick tick{ticks_, t, simulation_.settings.dt};
  if (meter_) {
    meter_->begin_tick();
    // The thread has slept, so the way to the first model is gone through once without it.
    runner_.steps().warm_up();
    runner_.step(tick, 0, 0);
    meter_->await_deadline();
  }
  if (lanes_) {
    lanes_->steps().step(tick);
  } else {
    runner_.step(tick, 0, runner_.steps().size());
  }
  models_.complete(ticks_, t);
  simulation_.nan_watch.inspect(t);
  port_faults_.restore_inputs();
  const auto written = simulation_.parameters.slots().words().first(*digested_words_);
  digest_ = XXH3_64bits_withSeed(written.data(), written.size_bytes(), digest_);
  for (auto* observer : simulation_.environment().observers.of_digests) {
    observer->observe(ticks_, digest_, written);
  }

  simulation_.wiring.apply();

  simulation_.schedule.fire(t, simulation_.commands);

  ++ticks_;
  is_in_tick_ = false;
}

void Executive::call_between_instants(ServiceId service, bool is_timed) {
  if (is_timed) {
    meter_->begin_call();
  }
  is_in_instant_ = true;
  runner_.call(service);
  is_in_instant_ = false;
  if (is_timed) {
    meter_->end_call(*simulation_.services[service].name);
  }
}

const std::string* Executive::take_culprit() noexcept {
  const auto* culprit = runner_.busy_with().get();
  runner_.busy_with().set(nullptr);
  return culprit;
}

const std::string* Executive::busy_with() const noexcept {
  const auto* first = runner_.busy_with();
  if (lanes_) {
    lanes_->for_each_busy([&](const std::string* job) { first = first != nullptr ? first : job; });
  }
  return first;
}

std::uint64_t Executive::activity() const noexcept {
  auto sum = reinterpret_cast<std::uintptr_t>(runner_.busy_with());
  if (lanes_) {
    lanes_->for_each_busy([&](const auto* job) { sum += reinterpret_cast<std::uintptr_t>(job); });
  }
  return sum;
}

void Executive::show_time_of_last_tick(bool is_shown) noexcept {
  if (!is_in_tick_) {
    return;
  }
  const auto t = is_shown ? now() - simulation_.settings.dt : now();
  if (is_shown && ticks_ == 0) {
    simulation_.parameters.write_real(sim_time_, 0.0, SlotTable::unwritten);
  } else {
    simulation_.parameters.write_real(sim_time_, to_seconds(t.time_since_epoch()), t);
  }
}

SimTime Executive::next_tick_time() const noexcept {
  const auto& settings = simulation_.settings;
  return ticks_ == 0 ? settings.start_time
                     : after(settings.start_time + (ticks_ - 1) * settings.dt, settings.dt);
}

}  // namespace orrery

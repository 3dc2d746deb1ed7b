#include "orrery/sim/executive.hpp"

#include <fmt/core.h>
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

Result<> Executive::add(std::unique_ptr<ModelAdapter> model, Duration period) {
  if (digested_words_) {
    return failure("models are added before the first command, and before the run is initialised");
  }
  return models_.add(std::move(model), period);
}

void Executive::end_models() {
  if (!digested_words_) {
    digested_words_ = simulation_.parameters.slots().words().size();
    simulation_.commands.declare_unheard();
    simulation_.faults.add_site(port_faults_);
  }
}

void Executive::delegate_to(std::unique_ptr<Delegate> delegate) {
  delegate_ = std::move(delegate);
  simulation_.participants.add(Stage::workers, *delegate_);
}

void Executive::use_emulator(std::unique_ptr<Emulator> emulator) {
  emulator_ = std::move(emulator);
  simulation_.emulator = emulator_.get();
  simulation_.participants.add(Stage::processor, *emulator_);
}

Result<> Executive::open() {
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

void Executive::seal() {
  const auto& pools = simulation_.settings.pools;
  simulation_.scheduler.seal(pools.events);
  simulation_.schedule.seal(pools.commands);
  simulation_.faults.seal(pools.faults);
  port_faults_.seal();
  simulation_.nan_watch.seal(simulation_.wiring, digested_words());
}

void Executive::close(SimTime /*now*/, Outcome& outcome) noexcept {
  if (auto ended = models_.teardown(&busy_with_); !ended) {
    outcome.fail(std::move(ended.error().message));
  }
}

void Executive::publish_final_values() noexcept {
  if (!is_in_tick_) {  // The drafts of a tick that was cut short are a mix of two.
    models_.publish_final_values(now());
  }
}

[[gnu::always_inline]] inline void Executive::step_models() {
  const auto step = [this](std::size_t /*index*/, ModelAdapter& model, const Tick& tick) {
    busy_with_.set(&model.model_id());
    model.on_tick(tick);
  };
  if (meter_) {
    meter_->begin_tick();
    models_.for_each_due(ticks_, now(), [&](std::size_t index, ModelAdapter& model, auto& tick) {
      step(index, model, tick);
      meter_->after_model(index);
    });
    meter_->after_models();
  } else {
    models_.for_each_due(ticks_, now(), step);
  }
  busy_with_.set(nullptr);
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
  if (delegate_) {
    delegate_->publish_tick({ticks_, t, simulation_.settings.dt});
  }
  step_models();

  if (delegate_) {
    delegate_->wait_for_ready(meter_.get());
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

void Executive::refuse_endless(ServiceId service) const {
  throw Interruption(fmt::format("time cannot pass {} s: {} keeps being scheduled with no delay",
                                 format_seconds(now()), *simulation_.services[service].name));
}

void Executive::call_between_instants(ServiceId service, bool is_timed) {
  if (is_timed) {
    meter_->begin_call();
  }
  is_in_instant_ = true;
  call(service);
  is_in_instant_ = false;
  if (is_timed) {
    meter_->end_call(*simulation_.services[service].name);
  }
}

const std::string* Executive::take_culprit() noexcept {
  const auto* culprit = busy_with_.get();
  busy_with_.set(nullptr);
  return culprit;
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

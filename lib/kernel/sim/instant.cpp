// What the SimulationMaster does at one instant of simulation time. The parts of advance() are
// inlined by force, as calling them is a sixth of the cost of a small scenario's tick.

#include <algorithm>

#include <fmt/core.h>
#include <xxhash.h>

#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

/// More than this, beyond what the event list can hold, means that events are breeding at one time.
constexpr std::size_t extra_events_per_instant = 1'000'000;

}  // namespace

void SimulationMaster::advance() noexcept {
  show_life();
  if (state_ != RunState::executing || (intent_ == Intent::stop && finish_stopping())) {
    return;
  }
  const auto instant = now();
  const auto ticks_before = ticks_;
  try {
    const auto release = tick_source_->await(instant);
    if (!release || !may_run(instant)) {
      return;
    }
    tick_source_->begin(instant);
    if (meter_) {
      meter_->begin_instant(*release);
    }
    is_in_instant_ = true;
    run_instant();
    run_gap(instant);
    is_in_instant_ = false;
  } catch (...) {
    end_by_exception();
    return;
  }
  complete_instant(instant, ticks_ != ticks_before);
  if (timeline_.is_finishing() && !has_ended(state_)) {
    end(RunState::completed, "");
  }
  if (simulation_.intake.has_lost_input() && !has_ended(state_)) {
    blame_ = Blame::host;
    end(RunState::failed,
        "some of the run's inputs could not be kept, as the disk had stopped taking them");
  }
  if (now() >= landmark_ && landmark_ != never && !has_ended(state_)) {
    landmark_ = on_landmark_();
  }
}

/// False if that has ended the run, or halted it.
bool SimulationMaster::admit_recorded_inputs(SimTime instant) {
  // A run that halts at a time has run nothing at it, and inputs are no exception.
  if (instant < goal_ || instant >= simulation_.settings.stop_time) {
    simulation_.intake.source()->before_instant();
  }
  return state_ == RunState::executing;
}

/// False if the run halts or ends here instead.
[[gnu::always_inline]] inline bool SimulationMaster::may_run(SimTime instant) {
  simulation_.notices.set_time(instant);
  if (simulation_.intake.source() != nullptr && !admit_recorded_inputs(instant)) {
    return false;
  }
  if (instant >= goal_) {
    if (instant >= simulation_.settings.stop_time) {
      end(RunState::completed, "");
      return false;
    }
    pause();
  } else if (simulation_.bench.needs_arming() && simulation_.intake.source() == nullptr) {
    pause();  // Another thread has made the outputs safe, while a model was stuck.
  }
  if (state_ == RunState::executing && !links_.empty() && ticks_exchanged_ == ticks_ &&
      instant == next_tick_time()) {
    ++ticks_exchanged_;
    return follow(links_.exchange(instant, intent_));
  }
  return state_ == RunState::executing;
}

[[gnu::always_inline]] inline void SimulationMaster::run_instant() {
  auto& scheduler = simulation_.scheduler;
  simulation_.faults.settle(now());
  for (auto left = scheduler.capacity() + extra_events_per_instant; scheduler.next_time() == now();
       --left) {
    const auto service = scheduler.take_next();
    if (service == ServiceTable::tick) {
      run_tick();
    } else if (left > 0) {
      call(service);
      if (meter_) {
        meter_->after_service(*simulation_.services[service].name);
      }
    } else {
      throw Interruption(
          fmt::format("time cannot pass {} s: {} keeps being scheduled with no delay",
                      format_seconds(now()), *simulation_.services[service].name));
    }
  }
}

// The five steps of the SVF tick.
[[gnu::always_inline]] inline void SimulationMaster::run_tick() {
  const auto t = now();
  for (auto* bus : simulation_.buses) {
    bus->before_tick(t);
  }
  is_in_tick_ = true;
  simulation_.parameters.write(sim_time_, to_seconds(t.time_since_epoch()), t);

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
  for (auto* observer : digest_observers_) {
    observer->observe(ticks_, digest_, written);
  }

  simulation_.wiring.apply();

  simulation_.schedule.fire(t, simulation_.commands);

  ++ticks_;
  is_in_tick_ = false;
  if (auto* source = simulation_.intake.source()) {
    source->after_tick();
  } else {
    links_.after_tick(t);
  }
  if (meter_) {
    meter_->charge("(wiring and links)");
  }
}

[[gnu::always_inline]] inline void SimulationMaster::step_models() {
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

void SimulationMaster::call(ServiceId id) {
  const auto& service = simulation_.services[id];
  busy_with_.set(service.name);
  service.function(service.context);
  busy_with_.set(nullptr);
}

/// Moves time on to the next instant.
inline void SimulationMaster::run_gap(SimTime instant) {
  auto& scheduler = simulation_.scheduler;
  // In lock-step the run may have to go past its goal, to a tick that all can halt at.
  const auto goal = goal_ > instant ? goal_ : simulation_.settings.stop_time;
  auto limit = std::min({scheduler.next_time(), goal, landmark_});
  if (auto* source = simulation_.intake.source()) {
    limit = source->next_time(limit);
  }
  if (!emulator_ || timeline_.is_finishing()) {
    scheduler.advance_to(limit);
    return;
  }
  emulator_->run_until(limit, scheduler);
  if (meter_) {
    meter_->charge("(emulator)");
  }
}

[[gnu::always_inline]] inline void SimulationMaster::complete_instant(SimTime instant,
                                                                      bool ticked) noexcept {
  enter(RunState::executing);
  if (meter_) {
    meter_->end_instant();
  }
  if (ticked) {
    const auto dt = simulation_.settings.dt;
    for (auto* observer : observers_) {
      observer->observe({ticks_ - 1, instant, dt, to_seconds(dt)});
    }
  }
  if (!meter_) {
    return;
  }
  meter_->close_instant(ticks_ - 1, instant);
  if (const auto overrun = tick_source_->review(instant, now())) {
    meter_->report(*overrun, simulation_.notices);
    if (overrun->ends_run) {
      end(RunState::failed, fmt::format("overrun at {} s, and bench.overrun is stop: {}",
                                        format_seconds(instant), meter_->explain(*overrun)));
    }
  }
}

bool SimulationMaster::keep_waiting() noexcept {
  show_life();
  if (!attend_) {
    return true;
  }
  // A reader must not see this tick's time beside the last tick's values.
  const auto show_time = [this](SimTime t, bool has_run) {
    if (is_in_tick_) {
      simulation_.parameters.write(sim_time_, has_run ? to_seconds(t.time_since_epoch()) : 0.0,
                                   has_run ? t : SlotTable::unwritten);
    }
  };
  show_time(now() - simulation_.settings.dt, ticks_ > 0);
  is_attending_ = true;
  const bool is_wanted = attend_();
  is_attending_ = false;
  show_time(now(), true);
  return is_wanted && timeline_.wall_time() <= stop_deadline_;
}

void SimulationMaster::excuse(Duration waited) noexcept {
  if (is_pacing()) {
    tick_source_->excuse(now(), waited);
    meter_->skip(waited);
  }
}

}  // namespace orrery

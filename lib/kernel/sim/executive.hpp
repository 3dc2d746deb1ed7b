#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "orrery/core/published.hpp"
#include "orrery/sim/cost_meter.hpp"
#include "orrery/sim/delegate.hpp"
#include "orrery/sim/emulator_scheduler.hpp"
#include "orrery/sim/lanes.hpp"
#include "orrery/sim/master_timeline.hpp"
#include "orrery/sim/model_list.hpp"
#include "orrery/sim/port_faults.hpp"

namespace orrery {

/// What happens at an instant of simulation time, and in the gap after it. It knows nothing of why
/// the run goes on or halts. As a participant, it is the models and their buses.
class Executive final : public Participant {
 public:
  Executive(Simulation& simulation, const MasterTimeline& timeline);

  // Loading.

  /// Models step in the order in which they are added.
  Result<> add(std::unique_ptr<ModelAdapter> model, Duration period, ThreadWish wish = {});
  /// Says that no more models will come. Parameters that are declared later describe the bench, and
  /// stay out of the digest.
  void end_models();
  /// After that: decides where each model runs, if that is not to be on one thread.
  std::optional<LanePlanFailure> use_threads(std::size_t count);
  void delegate_to(std::unique_ptr<Delegate> delegate);
  void add_emulator(std::unique_ptr<Emulator> emulator) { emulators_.add(std::move(emulator)); }

  /// Starts the models from their inputs.
  Result<> open() override;
  /// Makes all the room that running takes, and starts the threads.
  Result<> seal();
  /// From now on, the work of each instant is timed.
  void measure_by(Clock& clock);
  /// The scheduler thread has been prepared, and the other threads follow it.
  Result<> prepare_threads(TickSource& tick_source) {
    return lanes_ ? lanes_->prepare(tick_source) : Result<>();
  }
  /// The wall time of a tick, if they are timed.
  void set_frame(Duration frame) noexcept;
  /// Tears the models down.
  void close(SimTime now, Outcome& outcome) noexcept override;
  /// After that: publishes what they wrote after their last step.
  void publish_final_values() noexcept;

  // Running. A model's exception comes out as an Interruption that names it.

  /// Runs the events at the present time, and moves time on: to the next event or input, but not
  /// past `limit`. `Outside` is the environment's own class, so that its calls are inlined.
  template <class Outside>
  void run(Outside& environment, SimTime limit);

  /// Calls a service between two instants.
  void call_between_instants(ServiceId service, bool is_timed);

  /// Whose state was being saved when an exception came, or null.
  const std::string* take_culprit() noexcept;

  /// While a tick waits, a reader must not see its time beside the last tick's values.
  void show_time_of_last_tick(bool is_shown) noexcept;

  [[nodiscard]] std::int64_t ticks() const noexcept { return ticks_; }
  [[nodiscard]] std::uint64_t digest() const noexcept { return digest_; }
  [[nodiscard]] SimTime next_tick_time() const noexcept;
  /// Or in its gap, or in a service that an input has called.
  [[nodiscard]] bool is_in_instant() const noexcept { return is_in_instant_; }
  [[nodiscard]] bool has_delegate() const noexcept { return delegate_ != nullptr; }

  // For any thread, once loading has ended.

  [[nodiscard]] ModelList& models() noexcept { return models_; }
  [[nodiscard]] const ModelList& models() const noexcept { return models_; }
  /// Null when running flat out.
  [[nodiscard]] CostMeter* meter() const noexcept { return meter_.get(); }
  /// How many of the ParameterStore's words the digest covers.
  [[nodiscard]] std::size_t digested_words() const noexcept { return digested_words_.value_or(0); }
  /// Of one model's steps. Null when running flat out.
  [[nodiscard]] const Stopwatch::Cost* cost(std::size_t model) const noexcept {
    return meter_ ? &costs_[model] : nullptr;
  }
  /// Which of `bench.threads` runs a model that is not in a worker.
  [[nodiscard]] std::size_t thread_of(std::size_t model) const noexcept {
    return assignments_.empty() ? 0 : assignments_[model].thread;
  }
  /// The model or service that has the scheduler thread, or else another thread; or null.
  [[nodiscard]] const std::string* busy_with() const noexcept;
  /// Changes whenever a thread goes on to another model or service.
  [[nodiscard]] std::uint64_t activity() const noexcept;

 private:
  friend class MasterState;

  [[nodiscard]] SimTime now() const noexcept { return simulation_.scheduler.now(); }

  template <class Outside>
  void run_events(Outside& environment);
  template <class Outside>
  void run_emulators(Outside& environment, SimTime limit);
  void run_tick();

  void charge(std::string_view work) noexcept {
    if (meter_) {
      meter_->charge(work);
    }
  }

  Simulation& simulation_;
  const MasterTimeline& timeline_;
  std::unique_ptr<Delegate> delegate_;
  EmulatorScheduler emulators_{simulation_, timeline_};
  ModelList models_{simulation_};
  PortFaults port_faults_{simulation_};
  std::vector<ThreadWish> wishes_;
  std::vector<Assignment> assignments_;  ///< Empty if there are no lanes.
  Runner runner_{simulation_};
  std::unique_ptr<Lanes> lanes_;  ///< Null without threads and workers.
  Clock* clock_ = nullptr;
  std::vector<Stopwatch::Cost> costs_;
  std::unique_ptr<CostMeter> meter_;
  ParameterId sim_time_;
  std::optional<std::size_t> digested_words_;  ///< Known once all models are there.

  std::int64_t ticks_ = 0;
  std::uint64_t digest_ = 0;
  bool is_in_instant_ = false;
  bool is_in_tick_ = false;
};

// Inlined by force, as calls are a sixth of the cost of a small scenario's instant.
template <class Outside>
[[gnu::always_inline]] inline void Executive::run(Outside& environment, SimTime limit) {
  auto& scheduler = simulation_.scheduler;
  is_in_instant_ = true;
  simulation_.faults.settle(now());
  if (meter_ &&
      (scheduler.next_time() != now() || scheduler.next_due().service != ServiceTable::tick)) {
    meter_->await_deadline();
  }
  run_events(environment);
  const auto next = environment.next_input(std::min(scheduler.next_time(), limit));
  if (emulators_.empty() || timeline_.is_finishing()) {
    scheduler.advance_to(next);
  } else {
    run_emulators(environment, next);
  }
  is_in_instant_ = false;
}

template <class Outside>
[[gnu::always_inline]] inline void Executive::run_events(Outside& environment) {
  auto& scheduler = simulation_.scheduler;
  for (EventBudget budget(simulation_); scheduler.next_time() == now();) {
    if (lanes_ && lanes_->events().run(budget)) {
      continue;
    }
    const auto service = scheduler.take_next();
    if (service == ServiceTable::tick) {
      run_tick();
      environment.after_tick(now());
      charge("(wiring and links)");
    } else {
      budget.spend_on(service);
      runner_.call(service);
      if (meter_) {
        meter_->after_service(*simulation_.services[service].name);
      }
    }
  }
}

template <class Outside>
[[gnu::noinline]] void Executive::run_emulators(Outside& environment, SimTime limit) {
  for (emulators_.begin_gap(limit); !emulators_.run_gap();) {
    charge("(emulator)");
    run_events(environment);
  }
  charge("(emulator)");
}

}  // namespace orrery

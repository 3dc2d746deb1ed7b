#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "orrery/core/published.hpp"
#include "orrery/sim/cost_meter.hpp"
#include "orrery/sim/delegate.hpp"
#include "orrery/sim/emulator.hpp"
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
  Result<> add(std::unique_ptr<ModelAdapter> model, Duration period);
  /// Says that no more models will come. Parameters that are declared later describe the bench, and
  /// stay out of the digest.
  void end_models();
  void delegate_to(std::unique_ptr<Delegate> delegate);
  void use_emulator(std::unique_ptr<Emulator> emulator);

  /// Starts the models from their inputs.
  Result<> open() override;
  /// Makes all the room that running takes.
  void seal();
  /// From now on, the work of each instant is timed.
  void measure_by(Clock& clock) { meter_ = std::make_unique<CostMeter>(clock, models_); }
  /// Tears the models down.
  void close(SimTime now, Outcome& outcome) noexcept override;
  /// After that: publishes what they wrote after their last step.
  void publish_final_values() noexcept;

  // Running. A model's exception passes through, and is followed by take_culprit().

  /// Runs the events at the present time, and moves time on: to the next event or input, but not
  /// past `limit`. `Outside` is the environment's own class, so that its calls are inlined.
  template <class Outside>
  void run(Outside& environment, SimTime limit);

  /// Calls a service between two instants.
  void call_between_instants(ServiceId service, bool is_timed);

  /// Whose code was running when an exception left it, or null.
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
  /// The model or service that has the scheduler thread, or null.
  [[nodiscard]] const std::string* busy_with() const noexcept { return busy_with_.get(); }

 private:
  friend class MasterState;

  /// More than this, beyond what the event list can hold, means that events breed at one time.
  static constexpr std::size_t extra_events_per_instant = 1'000'000;

  [[nodiscard]] SimTime now() const noexcept { return simulation_.scheduler.now(); }

  void run_tick();
  void step_models();
  [[noreturn]] void refuse_endless(ServiceId service) const;

  void call(ServiceId id) {
    const auto& service = simulation_.services[id];
    busy_with_.set(service.name);
    service.function(service.context);
    busy_with_.set(nullptr);
  }

  void charge(std::string_view work) noexcept {
    if (meter_) {
      meter_->charge(work);
    }
  }

  Simulation& simulation_;
  const MasterTimeline& timeline_;
  std::unique_ptr<Delegate> delegate_;
  std::unique_ptr<Emulator> emulator_;
  ModelList models_{simulation_};
  PortFaults port_faults_{simulation_};
  std::unique_ptr<CostMeter> meter_;
  ParameterId sim_time_;
  std::optional<std::size_t> digested_words_;  ///< Known once all models are there.

  std::int64_t ticks_ = 0;
  std::uint64_t digest_ = 0;
  bool is_in_instant_ = false;
  bool is_in_tick_ = false;
  Published<const std::string*> busy_with_;
};

// Inlined by force, as calls are a sixth of the cost of a small scenario's instant.
template <class Outside>
[[gnu::always_inline]] inline void Executive::run(Outside& environment, SimTime limit) {
  auto& scheduler = simulation_.scheduler;
  is_in_instant_ = true;
  simulation_.faults.settle(now());
  for (auto left = scheduler.capacity() + extra_events_per_instant; scheduler.next_time() == now();
       --left) {
    const auto service = scheduler.take_next();
    if (service == ServiceTable::tick) {
      run_tick();
      environment.after_tick(now());
      charge("(wiring and links)");
    } else if (left == 0) {
      refuse_endless(service);
    } else {
      call(service);
      if (meter_) {
        meter_->after_service(*simulation_.services[service].name);
      }
    }
  }
  const auto next = environment.next_input(std::min(scheduler.next_time(), limit));
  if (emulator_ && !timeline_.is_finishing()) {
    emulator_->run_until(next, scheduler);
    charge("(emulator)");
  } else {
    scheduler.advance_to(next);
  }
  is_in_instant_ = false;
}

}  // namespace orrery

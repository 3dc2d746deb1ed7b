#pragma once

#include <functional>
#include <span>

#include "orrery/sim/run_ahead.hpp"
#include "orrery/sim/stopwatch.hpp"

namespace orrery {

/// Runs steps and events on the calling thread: the scheduler's, another, or a worker's.
class Runner final : RunAhead {
 public:
  /// Is told how many of the jobs have ended, and returns when the next one has its turn.
  using WaitForTurn = std::function<void(std::size_t done)>;

  /// How far the jobs have got. A job that has had its turn is the last to run.
  struct Progress {
    std::size_t done = 0;
    bool had_turn = false;
  };

  explicit Runner(Simulation& simulation) : simulation_(simulation), steps_(simulation) {}

  [[nodiscard]] StepList& steps() noexcept { return steps_; }

  /// The model or service that is running, or null. Any thread may read it.
  [[nodiscard]] Published<const std::string*>& busy_with() noexcept { return busy_with_; }
  [[nodiscard]] const std::string* busy_with() const noexcept { return busy_with_.get(); }

  /// From now on, each job is timed.
  void time_by(Stopwatch& stopwatch) noexcept { stopwatch_ = &stopwatch; }

  // Jobs whose turn it is. What they throw comes out as an Interruption that names them.

  /// Those of the positions from `first` up to `last` that are due.
  void step(const Tick& tick, std::size_t first, std::size_t last);

  /// It is not timed. In a worker it may come inside another job, by way of the master.
  [[gnu::always_inline]] void call(ServiceId id) {
    const auto& service = simulation_.services[id];
    const auto* outer = busy_with_.get();
    busy_with_.set(service.name);
    try {
      service.call();
    } catch (...) {
      rethrow_named(outer);
    }
    busy_with_.set(outer);
  }

  // Jobs that run ahead of their turn. One that fails has its turn first.

  Progress step_ahead(const Tick& tick, std::size_t first, std::size_t last,
                      const WaitForTurn& wait);

  /// Ends early once `is_overdue()`, if that is given.
  Progress call_ahead(std::span<EarlyEvent> events, const WaitForTurn& wait,
                      const std::function<bool()>& is_overdue = nullptr);

 private:
  void wait_for_turn() noexcept override;
  void check_float_modes() noexcept;
  /// The culprit is what it is busy with, which is `outer` from then on.
  [[noreturn]] void rethrow_named(const std::string* outer = nullptr);

  Simulation& simulation_;
  StepList steps_;
  Stopwatch* stopwatch_ = nullptr;
  Published<const std::string*> busy_with_;

  const WaitForTurn* wait_ = nullptr;
  bool has_warned_of_modes_ = false;
  std::size_t done_ = 0;
  std::optional<std::size_t>
      first_step_;  ///< Of the jobs that are running ahead, if they are steps.
};

}  // namespace orrery

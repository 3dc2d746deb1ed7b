#pragma once

#include <optional>
#include <span>
#include <string>

#include "orrery/sim/run_ahead.hpp"
#include "orrery/sim/stopwatch.hpp"

namespace orrery {

/// A thread or a worker, which runs some of the models beside the scheduler thread. It is started
/// on several jobs, and runs them in order, ahead of their turn, until one needs its turn. Only the
/// scheduler thread calls it. It throws Interruption when a job fails, or when it is lost.
class Lane {
 public:
  struct Stop {
    std::size_t done = 0;     ///< Of the jobs that it was started on.
    bool needs_turn = false;  ///< The next one does. Otherwise the lane is idle.
  };

  virtual ~Lane() = default;

  /// "worker aocs"
  [[nodiscard]] virtual const std::string& title() const = 0;

  /// Returns whether any of its models steps in that tick.
  virtual bool begin_tick(const Tick& tick) = 0;
  /// `first` and `last` are positions among its own models. It stops at `last`, or for a turn.
  virtual void start_steps(std::size_t first, std::size_t last) = 0;
  /// All the models have stepped.
  virtual void end_tick() {}

  /// By the time that it stops, the events up to the one that it stops at hold their effects.
  virtual void start_events(std::span<EarlyEvent> events) = 0;

  virtual Stop await_stop() = 0;

  /// Runs the job that needs its turn to its end. The lane is then idle.
  virtual void give_turn() = 0;

  /// The run is ending, perhaps in the middle of an instant. Leaves the lane idle, if it can.
  virtual void wind_down() noexcept = 0;

  /// The run is paced, and this is now the wall time of a tick. `costs` are all the models'.
  virtual void set_frame(Duration frame, Clock& clock, std::span<Stopwatch::Cost> costs) = 0;

  /// What has taken half a frame or more since the last call. Its names last as long as the run.
  virtual std::optional<Lap> take_slowest() noexcept = 0;

  /// For any thread: the model or service that it is running in this process, or null.
  [[nodiscard]] virtual const std::string* busy_with() const noexcept { return nullptr; }
};

}  // namespace orrery

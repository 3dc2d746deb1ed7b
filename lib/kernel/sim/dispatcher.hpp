#pragma once

#include <exception>

#include "orrery/sim/cost_meter.hpp"
#include "orrery/sim/lane.hpp"
#include "orrery/sim/runner.hpp"

namespace orrery {

/// What dispatching steps and dispatching events share. The scheduler thread starts the lanes, and
/// runs its own jobs ahead of their turn as they do. Then it goes through the lanes' jobs in order,
/// and gives each its turn if it needs one. When a job of its own needs its turn, it does that for
/// the earlier jobs first, from inside that job's call.
class Dispatcher {
 public:
  Dispatcher(Simulation& simulation, Runner& own) : simulation_(simulation), own_(own) {}
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  virtual ~Dispatcher() = default;

  void measure_by(CostMeter& meter) noexcept { meter_ = &meter; }

 protected:
  /// How far a lane is with the jobs that it has now.
  struct Progress {
    enum class State : std::uint8_t { idle, running, waiting };

    Lane* lane = nullptr;  ///< Null for the scheduler thread.
    State state = State::idle;
    std::size_t next = 0;  ///< The first job that is not known to have ended.
  };

  void note_starts() noexcept {
    if (meter_ != nullptr) {
      meter_->charge("(starting threads and workers)");
    }
  }

  void await_stop(Progress& progress) {
    const auto stop = progress.lane->await_stop();
    progress.next += stop.done;
    progress.state = stop.needs_turn ? Progress::State::waiting : Progress::State::idle;
    charge(*progress.lane, false);
  }

  void give_turn(Progress& progress) {
    progress.lane->give_turn();
    ++progress.next;
    progress.state = Progress::State::idle;
    charge(*progress.lane, true);
  }

  /// Calls `run(runner, wait_for_turn)`. If an earlier job fails while one of these waits for its
  /// turn, that one runs to its end, as nothing is thrown through a model's code.
  template <class Run>
  Runner::Progress run_own(Run run) {
    Runner::Progress progress;
    try {
      progress = run(own_, wait_for_turn_);
    } catch (...) {
      failure_ = failure_ ? failure_ : std::current_exception();
    }
    if (failure_) {
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
    return progress;
  }

  [[nodiscard]] Simulation& simulation() const noexcept { return simulation_; }
  [[nodiscard]] Runner& own() const noexcept { return own_; }

 private:
  /// Of the jobs that run_own() began, `done` have ended and the next needs its turn.
  virtual void end_jobs_before_own(std::size_t done) = 0;

  void charge(Lane& lane, bool was_turn) noexcept {
    if (meter_ != nullptr) {
      meter_->charge_lane(lane.title(), lane.take_slowest(), was_turn);
    }
  }

  Simulation& simulation_;
  Runner& own_;
  CostMeter* meter_ = nullptr;
  std::exception_ptr failure_;
  Runner::WaitForTurn wait_for_turn_ = [this](std::size_t done) {
    try {
      end_jobs_before_own(done);
    } catch (...) {
      failure_ = std::current_exception();
      simulation_.bench.make_safe();
      simulation_.timeline.abandon_instant(true);
    }
  };
};

}  // namespace orrery

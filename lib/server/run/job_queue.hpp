#pragma once

#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "orrery/run/stall_watch.hpp"
#include "orrery/sim/gate.hpp"

namespace orrery {

/// Something to do on the scheduler thread, and what to do afterwards on the I/O thread.
struct Job {
  enum class Kind {
    reads,     ///< Need not wait for a HAL wait to end.
    changes,   ///< Does wait for that.
    halts,     ///< As `changes`, and is done only once the run has halted.
    stops,     ///< As `halts`, but it ends a HAL wait, and is never taken back.
    releases,  ///< As `reads`, but is neither refused for want of room nor given up.
  };

  /// May not allocate, so what it writes to is made beforehand.
  std::function<Attempt<>(SimulationMaster&)> work;
  /// Gets where the run stood when the work had been done.
  std::function<void(const Result<Progress>&)> done = [](const auto& /*outcome*/) {};
  Kind kind = Kind::changes;
  /// Whether the work, if done now, would run no model, steer nothing and wait for nothing. If so,
  /// and the run stands by, the I/O thread does it itself.
  std::function<bool(const SimulationMaster&)> is_light{};

  static bool always(const SimulationMaster& /*master*/) { return true; }
};

/// The jobs of one run that are under way. It belongs to the I/O thread.
class JobQueue {
 public:
  /// It outlives the thread that attends to the gate.
  explicit JobQueue(Gate& gate);
  ~JobQueue();

  [[nodiscard]] bool empty() const { return jobs_.empty() && awaited_.empty(); }

  void submit(Job job);

  /// Does the work of a light job on this thread, if it can. Nobody has been told of the outcome.
  std::optional<Result<Progress>> try_here(const Job& job);

  /// For work on another thread, which counts as a job until finish_awaited() finds it done.
  void await(std::function<bool()> is_done, std::function<void()> then) {
    awaited_.push_back({std::move(is_done), std::move(then)});
  }

  /// Takes in the jobs that have come back, and tells nobody yet.
  void collect();
  void finish_collected();
  void finish_awaited();

  /// Gives up the jobs that wait for a scheduler thread which is stuck.
  void time_out(const Stall& stall, const Progress& progress);

 private:
  class PendingJob;

  struct Awaited {
    std::function<bool()> is_done;
    std::function<void()> then;
  };

  Gate& gate_;
  std::list<PendingJob> jobs_;
  std::vector<Request*> collected_;
  std::vector<Awaited> awaited_;
};

}  // namespace orrery

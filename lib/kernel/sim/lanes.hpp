#pragma once

#include <map>
#include <vector>

#include "orrery/sim/event_dispatcher.hpp"
#include "orrery/sim/lane_plan.hpp"
#include "orrery/sim/model_thread.hpp"
#include "orrery/sim/step_dispatcher.hpp"

namespace orrery {

/// The threads and the workers of a run that has any, and which jobs go to which.
class Lanes {
 public:
  /// The models have started. Starts the threads, and gives `own` the steps that are left.
  Lanes(Simulation& simulation, ModelList& models, std::span<const Assignment> assignments,
        Runner& own);

  [[nodiscard]] StepDispatcher& steps() noexcept { return steps_; }
  [[nodiscard]] EventDispatcher& events() noexcept { return events_; }

  /// The scheduler thread has been prepared. Ends loading.
  Result<> prepare(TickSource& tick_source);

  void set_frame(Duration frame, CostMeter& meter, Clock& clock, std::span<Stopwatch::Cost> costs);

  /// The run is ending: leaves all lanes idle, and ends the threads.
  void close() noexcept;

  /// For any thread: calls `visit` with what each lane is running, if anything.
  template <class Visit>
  void for_each_busy(Visit visit) const {
    for (const auto* lane : lanes_) {
      if (const auto* job = lane->busy_with()) {
        visit(job);
      }
    }
  }

 private:
  Timeline& timeline_;
  std::map<std::size_t, ModelThread> threads_;  ///< By their numbers.
  std::vector<Lane*> lanes_;
  StepDispatcher steps_;
  EventDispatcher events_;
};

}  // namespace orrery

#pragma once

#include <vector>

#include "orrery/sim/dispatcher.hpp"

namespace orrery {

/// Has the models of a tick stepped in their lanes, side by side.
class StepDispatcher final : public Dispatcher {
 public:
  using Dispatcher::Dispatcher;

  /// For loading only, and for each model in order. `lane` is null for the scheduler thread. A
  /// model that steps alone is that thread's; if it has a lane, it stands in for one of that
  /// lane's.
  void add(Lane* lane, bool steps_alone);

  void step(const Tick& tick);

 private:
  struct LaneSteps : Progress {
    std::vector<std::size_t> indexes{};  ///< Of its models, among all.
    std::size_t last = 0;                ///< Where its share of the present stretch ends.
    bool is_due = false;
  };

  /// Positions among one lane's models.
  struct Share {
    std::size_t lane;
    std::size_t first;
    std::size_t last;
  };

  /// Neighbours in the list. Either they all step alone, or none does.
  struct Stretch {
    bool steps_alone;
    std::size_t first_own;
    std::size_t last_own;
    std::vector<Share> shares{};
  };

  void step_side_by_side(const Stretch& stretch);
  void start(LaneSteps& steps);
  void end_steps_before(std::size_t index);
  void end_jobs_before_own(std::size_t done) override;

  std::vector<LaneSteps> lanes_;
  std::vector<Stretch> stretches_;
  std::size_t model_count_ = 0;
  const Tick* tick_ = nullptr;
  std::size_t next_own_ = 0;
};

}  // namespace orrery

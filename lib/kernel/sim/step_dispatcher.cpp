#include "orrery/sim/step_dispatcher.hpp"

#include <algorithm>

namespace orrery {

void StepDispatcher::add(Lane* lane, bool steps_alone) {
  const auto index = model_count_++;
  if (stretches_.empty() || stretches_.back().steps_alone != steps_alone) {
    const auto own_count = stretches_.empty() ? 0 : stretches_.back().last_own;
    stretches_.push_back({steps_alone, own_count, own_count});
  }
  auto& stretch = stretches_.back();
  stretch.last_own += lane == nullptr || steps_alone ? 1 : 0;
  if (lane == nullptr) {
    return;
  }
  const std::size_t number = std::ranges::find(lanes_, lane, &LaneSteps::lane) - lanes_.begin();
  if (number == lanes_.size()) {
    lanes_.push_back({{lane}});
  }
  auto& indexes = lanes_[number].indexes;
  auto share = std::ranges::find(stretch.shares, number, &Share::lane);
  if (share == stretch.shares.end()) {
    share = stretch.shares.insert(share, {number, indexes.size(), 0});
  }
  indexes.push_back(index);
  share->last = indexes.size();
}

void StepDispatcher::step(const Tick& tick) {
  tick_ = &tick;
  for (auto& steps : lanes_) {
    steps.is_due = steps.lane->begin_tick(tick);
  }
  for (const auto& stretch : stretches_) {
    if (stretch.steps_alone) {
      own().step(tick, stretch.first_own, stretch.last_own);
    } else {
      step_side_by_side(stretch);
    }
  }
  for (const auto& steps : lanes_) {
    steps.lane->end_tick();
  }
}

void StepDispatcher::step_side_by_side(const Stretch& stretch) {
  for (const auto& share : stretch.shares) {
    auto& steps = lanes_[share.lane];
    steps.last = share.last;
    steps.next = steps.is_due ? share.first : share.last;
    start(steps);
  }
  note_starts();
  for (next_own_ = stretch.first_own; next_own_ < stretch.last_own;) {
    next_own_ += run_own([&](Runner& runner, const auto& wait) {
                   return runner.step_ahead(*tick_, next_own_, stretch.last_own, wait);
                 }).done;
  }
  end_steps_before(model_count_);
}

void StepDispatcher::start(LaneSteps& steps) {
  if (steps.next < steps.last) {
    steps.lane->start_steps(steps.next, steps.last);
    steps.state = Progress::State::running;
  }
}

// The lane that is furthest behind has no earlier step to wait for.
void StepDispatcher::end_steps_before(std::size_t index) {
  while (true) {
    LaneSteps* behind = nullptr;
    auto least = index;
    for (auto& steps : lanes_) {
      if (steps.next < steps.last && steps.indexes[steps.next] < least) {
        behind = &steps;
        least = steps.indexes[steps.next];
      }
    }
    if (behind == nullptr) {
      return;
    }
    if (behind->state == Progress::State::running) {
      await_stop(*behind);
    } else {
      give_turn(*behind);
      start(*behind);
    }
  }
}

void StepDispatcher::end_jobs_before_own(std::size_t done) {
  end_steps_before(own().steps().index(next_own_ + done));
}

}  // namespace orrery

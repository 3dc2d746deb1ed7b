#include "orrery/checks/wait_driver.hpp"

namespace orrery::checks {

void WaitDriver::open(SimulationMaster& master) noexcept {
  was_executing_ = master.state() == RunState::executing;
  if (!cursor_->is_paced()) {
    master.steering().pause();
  }
  cursor_->open();
}

void WaitDriver::close(SimulationMaster& master) noexcept {
  if (!cursor_->is_paced() || !was_executing_) {
    master.steering().pause();
  }
}

bool WaitDriver::pursue(SimulationMaster& master, std::shared_ptr<CursorWait>& wait) noexcept {
  has_news_.store(false);
  if (wait != wait_) {
    wait_.swap(wait);
    goal_.reset();
    cursor_->begin(*wait_);
  }
  if (cursor_->advance()) {
    return true;
  }
  set_going(master);
  return cursor_->is_decided() && cursor_->advance();
}

bool WaitDriver::needs_no_tick(const CursorWait& wait) const noexcept {
  return !cursor_->is_paced() &&
         (&wait == wait_.get() ? cursor_->is_at_end() : wait.kind == CursorWait::Kind::reading);
}

void WaitDriver::take_turn(Steering& steering) noexcept {
  if (cursor_->is_paced()) {
    has_news_.store(true);
    wake_();
  } else if (!cursor_->is_decided()) {
    goal_.reset();
    steering.pause();
  } else if (cursor_->goal() < goal_) {
    steering.pause();
    // Events between this tick and the next still run, so that the cursor is at a tick.
    if (steering.state() == RunState::standby) {
      steering.run_until(cursor_->goal());
    }
  }
}

void WaitDriver::set_going(SimulationMaster& master) noexcept {
  const bool is_paced = cursor_->is_paced();
  const auto goal = is_paced ? never : cursor_->goal();
  const auto former = std::exchange(goal_, goal);
  if (is_paced && master.state() == RunState::executing) {
    return;
  }
  // A wait may have grown since the run was sent on its way.
  if (former && (master.simulation().scheduler.now() < *former || goal <= *former)) {
    cursor_->interrupt("the run was paused from outside the procedure");
  } else if (const auto started =
                 is_paced ? master.steering().start() : master.steering().run_until(goal);
             !started) {
    cursor_->interrupt(started.error());
  }
}

}  // namespace orrery::checks

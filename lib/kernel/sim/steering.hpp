#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "orrery/sim/link.hpp"

namespace orrery {

enum class RunState : std::uint64_t { standby, executing, completed, stopped, failed };

constexpr bool has_ended(RunState state) {
  return state != RunState::standby && state != RunState::executing;
}

/// How a run is started, paused and ended. It knows nothing of what happens at an instant.
///
///     standby --start--> running --pause--> pausing --halt--> standby
///     standby --stop--> stopping_in_standby <--halt-- stopping <--stop-- running, pausing
///
/// A run stays in `pausing` only until its peers in lock-step agree, and in the two states of
/// stopping only until they do and a wait has returned. From any state, end() ends it.
class Steering {
 public:
  /// What a stop leaves to the peers or to a wait that is under way, and again to the teardown.
  /// Twice this, and the closing of the links, fit well within the two seconds of a signal.
  static constexpr Duration stop_grace = std::chrono::milliseconds(300);

  /// The run that is steered.
  class Host {
   public:
    virtual ~Host() = default;

    [[nodiscard]] virtual SimTime now() const noexcept = 0;
    [[nodiscard]] virtual SimTime next_tick_time() const noexcept = 0;
    [[nodiscard]] virtual MonotonicTime wall_time() const noexcept = 0;
    [[nodiscard]] virtual bool needs_arming() const noexcept = 0;
    [[nodiscard]] virtual bool is_in_lock_step() const noexcept = 0;
    /// Whether this call comes from inside a wait, which has to return before anything is closed.
    [[nodiscard]] virtual bool is_waiting() const noexcept = 0;

    /// Closes everything, and may turn the outcome into a failure.
    virtual void close(Outcome& outcome) noexcept = 0;
    /// The state has changed to this.
    virtual void enter(RunState state) noexcept = 0;
  };

  /// Steers by what the ticks bring, as a procedure's check does. An observer may not.
  class Driver {
   public:
    virtual ~Driver() = default;
    virtual void take_turn(Steering& steering) noexcept = 0;
  };

  Steering(Host& host, Duration dt, SimTime stop_time)
      : host_(host), dt_(dt), stop_time_(stop_time) {}

  // What is asked of a run. A refusal changes nothing.

  Attempt<> start() noexcept;
  Attempt<> run_until(SimTime time) noexcept;
  Attempt<> step(std::int64_t ticks) noexcept;

  /// In lock-step with other simulators, the run halts only at a tick that all have agreed on.
  Attempt<> pause() noexcept;

  /// Ends the run early, unless it has ended. A wait, or an agreement, gets a moment to finish.
  void stop(std::string_view reason) noexcept;

  /// For an observer: `driver` is to have one turn, once all have seen the present tick.
  void request_turn(Driver& driver) noexcept { driver_ = &driver; }

  /// Refused once the run has ended.
  [[nodiscard]] Attempt<> check_not_ended() const noexcept;

  // What happens to it.

  /// Completes a pause or a stop that need wait no longer. The master calls it before each instant,
  /// and while standing by.
  void settle() noexcept;

  /// The observers have seen a tick.
  void give_turn() noexcept {
    if (driver_ != nullptr) {
      std::exchange(driver_, nullptr)->take_turn(*this);
    }
  }

  /// The next instant is at the goal, or past it.
  void reach_goal() noexcept;

  /// Does what the links have brought about.
  void follow(const Result<Decision>& decision) noexcept;

  /// Stands by at once, whatever the peers do.
  void halt() noexcept { take(Event::halt); }

  /// Ends the run at once, unless it has ended.
  void end(Outcome outcome) noexcept;

  /// Ends it for the reason that stop() was given.
  void end_as_stopped() noexcept { end({Ending::stopped, std::string(stop_reason_.view())}); }

  /// If a stop has been asked for, the next waits get its grace anew.
  void renew_grace() noexcept;

  [[nodiscard]] RunState state() const noexcept;
  [[nodiscard]] bool is_executing() const noexcept { return phase_ <= Phase::stopping; }
  /// Executing, with no pause or stop to come.
  [[nodiscard]] bool is_running() const noexcept { return phase_ == Phase::running; }
  [[nodiscard]] Intent intent() const noexcept;
  /// Where executing ends.
  [[nodiscard]] SimTime goal() const noexcept { return goal_; }
  /// Whether a stop has waited for as long as it does.
  [[nodiscard]] bool is_grace_over() const noexcept { return host_.wall_time() > stop_deadline_; }
  /// Once the run has ended.
  [[nodiscard]] const Outcome& outcome() const noexcept { return outcome_; }

 private:
  enum class Phase { running, pausing, stopping, standby, stopping_in_standby, ended };
  enum class Event { start, pause, halt, stop };

  static Phase next(Phase phase, Event event) noexcept;
  void take(Event event) noexcept;
  void move_to(Phase phase) noexcept;

  Host& host_;
  Duration dt_;
  SimTime stop_time_;

  Phase phase_ = Phase::standby;
  SimTime goal_ = never;
  bool is_goal_awaited_ = false;  ///< By someone, in step() or run_until().
  Driver* driver_ = nullptr;
  FixedText stop_reason_;
  MonotonicTime stop_deadline_ = MonotonicTime::max();
  Outcome outcome_;
};

}  // namespace orrery

#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "orrery/checks/arrival.hpp"
#include "orrery/checks/tick_history.hpp"
#include "orrery/core/broadcast.hpp"

namespace orrery::checks {

/// A span of simulation time that a procedure waits through, and what it looks for on the way.
/// The I/O thread makes it, with room for the answer, and reads it again once it is `over`.
struct Trial {
  static constexpr std::size_t max_samples = 200;

  /// How one condition stood at the last tick that was judged.
  struct Result {
    Finding finding = Finding::unmet;
    ParameterEntry entry{};
    /// The time and the word of some ticks up to that one, newest first, if the check went wrong.
    /// It takes as many as it has room for.
    std::vector<std::pair<SimTime, Word>> samples{};
  };

  enum class Stage { made, judging, decided, over };

  /// Judges every condition, so that each keeps its extremes.
  bool are_met(const Stores& stores, SimTime at) noexcept {
    bool all = true;
    for (auto& condition : conditions) {
      all = condition.judge(stores, at) == Finding::met && all;
    }
    return all;
  }

  // The question.

  Duration length{};
  std::vector<Condition> conditions{};
  /// Whether the conditions have to be met at one tick, rather than at all of them.
  bool once = false;
  /// It judges one tick: that at the cursor, or else the first at which its lags are over.
  bool is_instant = false;
  bool is_on_a_bus = false;  ///< A bus writes the value of one of its conditions.
  bool is_reading = false;   ///< An instant that gives the values at the cursor, new or not.
  /// One for each condition, or for what gives the stream its items. The trial outlasts its length
  /// rather than pass before these are over.
  std::vector<Lag> lags{};
  /// It ends at the first tick at which this subscription has been given something.
  std::optional<std::size_t> stream{};

  // The answer. A trial that carries on with another is made with these four.

  std::optional<SimTime> from{};
  SimTime deadline{};
  Disturbances before{};
  Heard heard_before{};

  Stage stage = Stage::made;
  SimTime end{};                    ///< Where it leaves the cursor.
  SimTime tick{};                   ///< The last that was judged.
  bool is_found = false;            ///< What it waits for has come, or what has to hold has not.
  std::string_view interruption{};  ///< Why it could not be decided.
  std::vector<Result> results{};
  Disturbances disturbances{};
  bool has_recording_failed = false;
  std::uint64_t notifications_lost = 0;
  Heard heard{};
};

/// Keeps a procedure's cursor, and judges its trials at every tick without allocating.
///
/// Flat out, the run is in lock-step: it moves only during a trial, and the cursor is its time.
/// Paced, it goes on by itself, and the cursor follows it through a history. Both ways a trial sees
/// the same rows: the one that is current at the cursor, and one for each tick up to the deadline.
class Judge {
 public:
  /// `wake` is called when a paced trial has been decided.
  Judge(const SimulationMaster& master, std::function<void()> wake);

  // For any thread.

  [[nodiscard]] bool is_in_lock_step() const noexcept { return !history_; }
  [[nodiscard]] bool has_decided() const noexcept { return has_decided_.load(); }
  void count_foreign_command() noexcept { counter_.count_foreign_command(); }

  // For the scheduler thread.

  void open(SimulationMaster& master) noexcept;

  /// Leaves the run standing by, unless it is paced and was found executing.
  void close(SimulationMaster& master) noexcept;

  void observe(SimulationMaster& master, const Tick& tick) noexcept {
    // Nearly every tick of a long wait ends here.
    if (row_ < last_plain_row_ && trial_->are_met(present_, tick.t) != trial_->once) {
      ++row_;
    } else {
      observe_in_full(master, tick);
    }
  }

  /// A bus has written its parameters, which it may do again before the next tick.
  void observe_delivery() noexcept {
    if (watches_deliveries_) {
      see_between_ticks();
    }
  }

  /// Moves the cursor to the tick at which an input that is admitted now takes effect.
  void catch_up() noexcept;

  /// Counts a subscription's notifications from now on. `counts` gets those that had its place.
  void listen(std::size_t stream, std::shared_ptr<const TapCounts>& counts) noexcept;

  /// Takes a trial as far as it can go now. To be called again, until the trial is over, whenever
  /// the run has halted or has_decided(). The trial before it comes back in `latest`, so that
  /// another thread can free that.
  Trial::Stage pursue(SimulationMaster& master, std::shared_ptr<Trial>& latest) noexcept;

  [[nodiscard]] SimTime cursor() const noexcept;

 private:
  [[nodiscard]] std::int64_t row_at(SimTime time) const noexcept;
  [[nodiscard]] SimTime tick_of(std::int64_t row) const noexcept;
  [[nodiscard]] Heard heard() const noexcept;
  [[nodiscard]] std::uint64_t heard_in_all() const noexcept;
  [[nodiscard]] Disturbances totals_before_cursor() noexcept;

  void observe_in_full(SimulationMaster& master, const Tick& tick) noexcept;
  void begin(Trial& trial) noexcept;
  void see(const Stores& stores, SimTime tick, std::uint64_t notifications) noexcept;
  void see_while_lagging(const Stores& stores, SimTime tick, bool has_item) noexcept;
  void see_between_ticks() noexcept;
  bool extend(SimTime tick) noexcept;
  void see_the_present(SimTime tick) noexcept;
  void see_the_history(std::int64_t most_rows) noexcept;
  void decide(const Stores& stores, SimTime tick, bool is_found) noexcept;
  void keep_findings(const Stores& stores, SimTime tick) noexcept;
  void interrupt(std::string_view cause) noexcept;
  void plan_plain_rows() noexcept;
  void steer(SimulationMaster& master) noexcept;
  void drive(SimulationMaster& master) noexcept;
  void conclude() noexcept;
  void take_samples(Trial& trial) const noexcept;

  const SimulationMaster& master_;
  const SimulationSettings& settings_;
  std::function<void()> wake_;
  Stores present_;
  std::optional<TickHistory> history_;
  DisturbanceCounter counter_;
  std::array<std::shared_ptr<const TapCounts>, Heard().size()> streams_;
  std::size_t streams_in_use_ = 0;
  bool was_executing_ = false;
  SimTime cursor_;                                 ///< Of a paced run.
  std::int64_t foreign_commands_when_halted_ = 0;  ///< Of a run in lock-step.

  // The latest trial.
  std::shared_ptr<Trial> trial_;
  std::int64_t first_row_ = 0;
  std::int64_t row_ = 0;  ///< The next to be seen; or, once it is decided, the last that was.
  std::int64_t last_row_ = 0;
  /// The same, while there is nothing to do at a tick but to judge the conditions; and else 0.
  std::int64_t last_plain_row_ = 0;
  bool is_lagging_ = false;
  bool is_extended_ = false;
  bool watches_deliveries_ = false;
  std::optional<SimTime> failed_between_ticks_;
  std::uint64_t heard_when_driven_ = 0;
  bool is_driven_ = false;  ///< The run has been set going for it, and has no cause to halt short.
  std::atomic<bool> has_decided_{false};
};

}  // namespace orrery::checks

#pragma once

#include <memory>

#include "orrery/checks/evaluator.hpp"
#include "orrery/sim/dropping_queue.hpp"

namespace orrery::checks {

/// A procedure's place in simulation time. It shows the rows from there on to the evaluator, and
/// only reads the run. Any thread makes it, and then it belongs to the scheduler thread.
///
/// Flat out, the run is in lock-step: it moves only during a wait, and the cursor is its time.
/// Paced, it goes on by itself, and the cursor follows it through a history.
class Cursor {
 public:
  static std::unique_ptr<Cursor> make(const SimulationMaster& master);
  virtual ~Cursor() = default;

  // For any thread.

  [[nodiscard]] virtual bool is_paced() const noexcept = 0;
  void count_foreign_command() noexcept { counter_.count_foreign_command(); }

  // For the scheduler thread.

  /// Begins at the present of the run.
  virtual void open() noexcept = 0;

  /// True if the wait has been decided, or if its records have to be taken before the run goes on.
  bool observe(const Tick& tick) noexcept {
    return !evaluator_.pass_over(present_, tick.t) && observe_in_full(tick);
  }

  /// A bus has written its parameters.
  void observe_delivery() noexcept {
    if (evaluator_.watches_between_ticks()) {
      evaluator_.see_between_ticks(present_, master_.executive().ticks(),
                                   master_.simulation().scheduler.now());
    }
  }

  /// Moves to the tick at which an input that is admitted now takes effect.
  virtual Position catch_up() noexcept = 0;

  /// Counts a subscription's records from now on. `counts` gets those that had its slot.
  void count_records(std::size_t slot, std::shared_ptr<const QueueCounts>& counts) noexcept;

  virtual void begin(CursorWait& wait) noexcept = 0;

  /// Takes the wait as far as the run has got. True if it is over, and the cursor at its end.
  virtual bool advance() noexcept = 0;

  void interrupt(std::string_view cause) noexcept { evaluator_.interrupt(cause); }
  [[nodiscard]] bool is_decided() const noexcept { return !evaluator_.is_open(); }

  /// The time that the wait needs the run to reach, as far as is known.
  [[nodiscard]] SimTime goal() const noexcept {
    return is_decided() ? evaluator_.wait().end.time : evaluator_.wait().deadline;
  }

  /// Whether the wait is decided, and the run has got to its end.
  [[nodiscard]] bool is_at_end() const noexcept {
    return is_decided() && master_.simulation().scheduler.now() >= goal();
  }

 protected:
  explicit Cursor(const SimulationMaster& master);

  virtual bool observe_in_full(const Tick& tick) noexcept = 0;
  [[nodiscard]] const RecordCounts& count() noexcept;
  void conclude(const Position& end) noexcept;

  const SimulationMaster& master_;
  Stores present_;
  Evaluator evaluator_;
  DisturbanceCounter counter_;
  std::size_t slots_in_use_ = 0;
  std::uint64_t smallest_queue_ = 1024;  ///< Of the subscriptions, in records.

 private:
  std::array<std::shared_ptr<const QueueCounts>, RecordCounts().size()> subscriptions_;
  RecordCounts counts_{};
};

}  // namespace orrery::checks

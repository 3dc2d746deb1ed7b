#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "orrery/checks/cursor.hpp"

namespace orrery::checks {

/// The scheduler thread's half of a procedure's hold. It steers the run, between two instants, as
/// far as the cursor's wait needs.
class WaitDriver final : public Steering::Driver {
 public:
  /// `wake` is called when a paced wait has been decided.
  WaitDriver(const SimulationMaster& master, std::function<void()> wake)
      : cursor_(Cursor::make(master)), wake_(std::move(wake)) {}

  [[nodiscard]] Cursor& cursor() const noexcept { return *cursor_; }

  /// For any thread.
  [[nodiscard]] bool has_news() const noexcept { return has_news_.load(); }

  void open(SimulationMaster& master) noexcept;

  /// Leaves the run standing by, unless it is paced and was found executing.
  void close(SimulationMaster& master) noexcept;

  /// Takes a wait as far as it can go now; true if it is over. Otherwise it is to be called again
  /// when the run has halted, or has_news(). The wait before comes back in `wait`, so that another
  /// thread can free that.
  bool pursue(SimulationMaster& master, std::shared_ptr<CursorWait>& wait) noexcept;

  /// Whether pursue() would end that wait without setting the run going.
  [[nodiscard]] bool needs_no_tick(const CursorWait& wait) const noexcept;

  /// For when the cursor's observe() has asked for it.
  void take_turn(Steering& steering) noexcept override;

 private:
  void set_going(SimulationMaster& master) noexcept;

  std::unique_ptr<Cursor> cursor_;
  std::function<void()> wake_;
  std::shared_ptr<CursorWait> wait_;
  std::optional<SimTime> goal_;  ///< The run has been sent there, and has no cause to halt short.
  bool was_executing_ = false;
  std::atomic<bool> has_news_{false};
};

}  // namespace orrery::checks

#pragma once

#include "orrery/checks/cursor_wait.hpp"

namespace orrery::checks {

/// Decides a wait from the rows that it is shown, and knows nothing of where they come from. Row N
/// is how things stood after N ticks. A wait sees the row at the cursor, and one for each tick up
/// to its deadline. Nothing here allocates.
class Evaluator {
 public:
  explicit Evaluator(const SimulationSettings& settings) : settings_(settings) {}

  /// How many ticks come before `time`.
  [[nodiscard]] std::int64_t row_at(SimTime time) const noexcept;
  [[nodiscard]] SimTime tick_of(std::int64_t row) const noexcept;

  /// With `allows_shortcut`, the caller needs to hear only of the rows that pass_over() refuses.
  void begin(CursorWait& wait, const Position& cursor, bool allows_shortcut) noexcept;

  /// Takes the next row if that can decide nothing. Nearly every tick of a long wait ends here.
  bool pass_over(const Stores& stores, SimTime tick) noexcept {
    const bool is_plain = row_ < last_plain_row_ && are_met(stores, tick) != ends_when_met_;
    row_ += is_plain ? 1 : 0;
    return is_plain;
  }

  /// Takes the next row.
  void see(const Stores& stores, const RecordCounts& records) noexcept;

  /// A bus has written its parameters after so many ticks, and may do so again before the next.
  void see_between_ticks(const Stores& stores, std::int64_t ticks, SimTime now) noexcept;

  void interrupt(std::string_view cause) noexcept;

  [[nodiscard]] bool is_open() const noexcept { return is_open_; }
  [[nodiscard]] bool watches_between_ticks() const noexcept { return watches_between_ticks_; }
  [[nodiscard]] CursorWait& wait() const noexcept { return *wait_; }
  [[nodiscard]] std::int64_t first_row() const noexcept { return first_row_; }
  /// The next to be seen; or, once the wait is decided, the last that was.
  [[nodiscard]] std::int64_t row() const noexcept { return row_; }

 private:
  /// Judges every condition, so that each keeps its extremes.
  bool are_met(const Stores& stores, SimTime tick) noexcept {
    bool all = true;
    for (auto& condition : wait_->conditions) {
      all = condition.judge(stores, tick) == Finding::met && all;
    }
    return all;
  }

  void see_while_lagging(const Stores& stores, SimTime tick, bool has_record) noexcept;
  void go_on() noexcept;
  bool extend(SimTime tick) noexcept;
  void decide(const Stores& stores, SimTime tick, bool is_found) noexcept;
  void keep_findings(const Stores& stores, SimTime tick) noexcept;
  void close(SimTime end) noexcept;

  const SimulationSettings& settings_;
  CursorWait* wait_ = nullptr;
  SimTime cursor_;
  std::int64_t first_row_ = 0;
  std::int64_t row_ = 0;
  std::int64_t last_row_ = 0;
  /// The same, while there is nothing to do at a tick but to judge the conditions; and else 0.
  std::int64_t last_plain_row_ = 0;
  bool ends_when_met_ = false;
  bool allows_shortcut_ = false;
  bool is_open_ = false;
  bool is_lagging_ = false;
  bool is_extended_ = false;
  bool watches_between_ticks_ = false;
  std::optional<SimTime> failed_between_ticks_;
};

}  // namespace orrery::checks

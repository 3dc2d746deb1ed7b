#pragma once

#include <vector>

#include "orrery/checks/cursor_wait.hpp"

namespace orrery::checks {

/// Every value of the last few seconds of a paced run. Row N is how things stood after N ticks.
/// Any thread makes it, and then it belongs to the scheduler thread.
class TickHistory {
 public:
  struct Notes {
    Disturbances before;  ///< The totals without the row's own tick.
    RecordCounts records;
  };

  /// `speed` is that of the run.
  TickHistory(const Simulation& simulation, double speed);

  /// Copies the stores to `row`, which is the newest row or the one after it.
  Notes& record(std::int64_t row) noexcept;

  [[nodiscard]] std::int64_t oldest() const noexcept { return oldest_; }
  [[nodiscard]] bool has(std::int64_t row) const noexcept {
    return oldest_ <= row && row <= newest_;
  }
  [[nodiscard]] Stores stores(std::int64_t row) const noexcept;
  [[nodiscard]] const Notes& notes(std::int64_t row) const noexcept { return notes_[place(row)]; }

 private:
  [[nodiscard]] std::size_t place(std::int64_t row) const noexcept {
    return static_cast<std::size_t>(row) % notes_.size();
  }

  const SlotTable& outputs_;
  const SlotTable& inputs_;
  std::size_t words_per_row_;
  std::size_t stamps_per_row_;
  std::vector<Notes> notes_;
  std::vector<Word> words_;
  std::vector<SimTime> stamps_;
  std::int64_t oldest_ = 0;
  std::int64_t newest_ = -1;
};

}  // namespace orrery::checks

#include "orrery/checks/cursor.hpp"

#include <numeric>

#include "orrery/checks/tick_history.hpp"

namespace orrery::checks {
namespace {

class LockStepCursor final : public Cursor {
 public:
  explicit LockStepCursor(const SimulationMaster& master) : Cursor(master) {}

  [[nodiscard]] bool is_paced() const noexcept override { return false; }

  void open() noexcept override { note_foreign_commands(); }

  /// The totals are without the tick whose values are at the cursor, and what was commanded since.
  Position catch_up() noexcept override {
    auto totals = counter_.totals();
    totals.holdover -= counter_.holdover_of_last_tick();
    totals.foreign_commands = foreign_commands_when_halted_;
    return {now(), totals, count()};
  }

  void begin(CursorWait& wait) noexcept override {
    evaluator_.begin(wait, catch_up(), slots_in_use_ == 0 && !counter_.counts_ticks());
    if (evaluator_.is_open() && evaluator_.row() == evaluator_.first_row()) {
      evaluator_.see(present_, count());
    }
  }

  bool advance() noexcept override {
    records_taken_ = sum(count());
    if (!is_at_end()) {
      return false;
    }
    // Peers in lock-step may have agreed to halt only later.
    conclude({now(), counter_.totals(), count()});
    if (evaluator_.row() > evaluator_.first_row()) {
      note_foreign_commands();
    }
    return true;
  }

 private:
  bool observe_in_full(const Tick& /*tick*/) noexcept override {
    counter_.count_tick();
    if (!evaluator_.is_open()) {
      return false;
    }
    const auto& records = count();
    evaluator_.see(present_, records);
    return !evaluator_.is_open() || sum(records) - records_taken_ >= smallest_queue_ / 2;
  }

  [[nodiscard]] std::uint64_t sum(const RecordCounts& records) const noexcept {
    return std::accumulate(records.begin(), records.begin() + slots_in_use_, std::uint64_t{0});
  }
  [[nodiscard]] SimTime now() const noexcept { return master_.simulation().scheduler.now(); }
  void note_foreign_commands() noexcept {
    foreign_commands_when_halted_ = counter_.totals().foreign_commands;
  }

  std::int64_t foreign_commands_when_halted_ = 0;
  std::uint64_t records_taken_ = 0;
};

class PacedCursor final : public Cursor {
 public:
  PacedCursor(const SimulationMaster& master, double speed)
      : Cursor(master),
        history_(master.simulation(), speed),
        time_(master.simulation().settings.start_time) {}

  [[nodiscard]] bool is_paced() const noexcept override { return true; }

  void open() noexcept override {
    history_.record(master_.executive().ticks()).before = counter_.totals();
    counter_.count_tick();
  }

  Position catch_up() noexcept override {
    // The newest row is the one at the cursor, and has to show what an input has done.
    history_.record(master_.executive().ticks()).records = count();
    const auto& simulation = master_.simulation();
    const auto next_tick =
        std::min(master_.executive().next_tick_time(), simulation.settings.stop_time);
    time_ = std::max(time_, is_executing() ? next_tick : simulation.scheduler.now());
    return position();
  }

  void begin(CursorWait& wait) noexcept override {
    evaluator_.begin(wait, position(), /*allows_shortcut=*/false);
    if (!history_.has(evaluator_.first_row())) {
      interrupt(behind_the_history);
    }
  }

  bool advance() noexcept override {
    see_history(is_executing() ? rows_per_tick : master_.executive().ticks() + 1);
    if (evaluator_.is_open()) {
      return false;
    }
    auto& wait = evaluator_.wait();
    const auto row = evaluator_.row();
    time_ = wait.end.time;
    // A tick's overrun is known only after it has been observed, and so is in the next row.
    const auto totals = history_.has(row + 1) ? history_.notes(row + 1).before : counter_.totals();
    conclude({time_, totals, history_.notes(row).records});
    if (!wait.has_passed() || totals != wait.start->disturbances) {
      take_samples(wait);
    }
    return true;
  }

 private:
  /// Some tens of microseconds. A cursor that is further behind catches up over several ticks.
  static constexpr std::int64_t rows_per_tick = 256;
  static constexpr std::int64_t rows_sampled_before_a_check = 50;
  static constexpr std::string_view behind_the_history =
      "the procedure has fallen further behind the run than its history reaches; catch up after "
      "slow work";

  bool observe_in_full(const Tick& tick) noexcept override {
    history_.record(tick.index + 1) = {counter_.totals(), count()};
    counter_.count_tick();
    const bool was_open = evaluator_.is_open();
    see_history(rows_per_tick);
    return was_open && !evaluator_.is_open();
  }

  void see_history(std::int64_t most_rows) noexcept {
    for (; most_rows > 0 && evaluator_.is_open() && evaluator_.row() <= master_.executive().ticks();
         --most_rows) {
      if (const auto row = evaluator_.row(); history_.has(row)) {
        evaluator_.see(history_.stores(row), history_.notes(row).records);
      } else {
        interrupt(behind_the_history);
      }
    }
  }

  void take_samples(CursorWait& wait) const noexcept {
    const auto last = evaluator_.row();
    const auto oldest = std::max(
        {history_.oldest(), evaluator_.first_row() - rows_sampled_before_a_check, std::int64_t{1}});
    const auto stride =
        std::max<std::int64_t>(last - oldest, 0) / std::int64_t{CursorWait::max_samples} + 1;
    for (auto row = last; row >= oldest && history_.has(row); row -= stride) {
      for (std::size_t index = 0; index < wait.conditions.size(); ++index) {
        const auto& probe = wait.conditions[index].probe;
        auto& samples = wait.results[index].samples;
        if (probe.type != ValueType::text && samples.size() < samples.capacity()) {
          samples.emplace_back(evaluator_.tick_of(row), *probe.words(history_.stores(row)));
        }
      }
    }
  }

  [[nodiscard]] Position position() const noexcept {
    const auto& [before, records] = history_.notes(evaluator_.row_at(time_));
    return {time_, before, records};
  }
  [[nodiscard]] bool is_executing() const noexcept {
    return master_.state() == RunState::executing;
  }

  TickHistory history_;
  SimTime time_;
};

}  // namespace

std::unique_ptr<Cursor> Cursor::make(const SimulationMaster& master) {
  if (const auto speed = master.speed()) {
    return std::make_unique<PacedCursor>(master, *speed);
  }
  return std::make_unique<LockStepCursor>(master);
}

Cursor::Cursor(const SimulationMaster& master)
    : master_(master),
      present_(Stores::of(master.simulation())),
      evaluator_(master.simulation().settings),
      counter_(master) {}

void Cursor::count_records(std::size_t slot, std::shared_ptr<const QueueCounts>& counts) noexcept {
  subscriptions_[slot].swap(counts);
  smallest_queue_ = std::min(smallest_queue_, subscriptions_[slot]->capacity);
  slots_in_use_ = std::max(slots_in_use_, slot + 1);
}

const RecordCounts& Cursor::count() noexcept {
  for (std::size_t slot = 0; slot < slots_in_use_; ++slot) {
    counts_[slot] = subscriptions_[slot]->taken;
  }
  return counts_;
}

void Cursor::conclude(const Position& end) noexcept {
  auto& wait = evaluator_.wait();
  wait.end = end;
  wait.has_recording_failed = counter_.has_recording_failed();
  wait.records_lost = wait.slot ? subscriptions_[*wait.slot]->lost : 0;
}

}  // namespace orrery::checks

#include "orrery/checks/judge.hpp"

namespace orrery::checks {
namespace {

/// Some tens of microseconds. A cursor that is further behind catches up over several ticks.
constexpr std::int64_t rows_per_tick = 256;

/// Half of the smallest tap. A run in lock-step halts after so many, until they have been sent.
constexpr std::uint64_t max_unsent_notifications = 512;

constexpr std::int64_t rows_sampled_before_a_check = 50;

constexpr std::string_view past_the_stop_time =
    "that goes past the stop time; raise simulation.stop_time";
constexpr std::string_view no_time_for_the_effect =
    "the last action cannot show in that before the stop time; raise simulation.stop_time";
constexpr std::string_view behind_the_history =
    "the procedure has fallen further behind the run than its history reaches; catch up after slow "
    "work";

}  // namespace

Judge::Judge(const SimulationMaster& master, std::function<void()> wake)
    : master_(master),
      settings_(master.simulation().settings),
      wake_(std::move(wake)),
      present_(Stores::of(master.simulation())),
      counter_(master),
      cursor_(settings_.start_time) {
  if (const auto speed = master.speed()) {
    history_.emplace(master.simulation(), *speed);
  }
}

void Judge::open(SimulationMaster& master) noexcept {
  was_executing_ = master.state() == RunState::executing;
  if (is_in_lock_step()) {
    master.pause();
    foreign_commands_when_halted_ = counter_.totals().foreign_commands;
    return;
  }
  history_->record(master.ticks()).before = counter_.totals();
  counter_.count_tick();
  catch_up();
}

void Judge::close(SimulationMaster& master) noexcept {
  if (is_in_lock_step() || !was_executing_) {
    master.pause();
  }
}

void Judge::observe_in_full(SimulationMaster& master, const Tick& tick) noexcept {
  if (history_) {
    history_->record(tick.index + 1) = {counter_.totals(), heard()};
  }
  counter_.count_tick();
  if (trial_ == nullptr || trial_->stage != Trial::Stage::judging) {
    return;
  }
  if (is_in_lock_step()) {
    see_the_present(tick.t);
    if (trial_->stage != Trial::Stage::judging || streams_in_use_ > 0) {
      steer(master);
    }
    return;
  }
  see_the_history(rows_per_tick);
  if (trial_->stage != Trial::Stage::judging) {
    has_decided_.store(true);
    wake_();
  }
}

void Judge::catch_up() noexcept {
  if (history_) {
    // The newest row is the one at the cursor, and has to show what the input has done.
    history_->record(master_.ticks()).heard = heard();
    const auto next_tick = std::min(master_.next_tick_time(), settings_.stop_time);
    const bool is_executing = master_.state() == RunState::executing;
    cursor_ = std::max(cursor_, is_executing ? next_tick : master_.simulation().scheduler.now());
  }
}

void Judge::listen(std::size_t stream, std::shared_ptr<const TapCounts>& counts) noexcept {
  streams_[stream].swap(counts);
  streams_in_use_ = std::max(streams_in_use_, stream + 1);
  catch_up();
}

Trial::Stage Judge::pursue(SimulationMaster& master, std::shared_ptr<Trial>& latest) noexcept {
  trial_.swap(latest);
  auto& trial = *trial_;
  has_decided_.store(false);
  if (trial.stage == Trial::Stage::made) {
    begin(trial);
  }
  if (history_) {
    see_the_history(master.state() == RunState::executing ? rows_per_tick : master.ticks() + 1);
  }
  const auto is_settled = [&] {
    return trial.stage == Trial::Stage::decided && (history_ || cursor() >= trial.end);
  };
  if (!is_settled()) {
    drive(master);
  }
  if (is_settled()) {
    conclude();
  }
  return trial.stage;
}

SimTime Judge::cursor() const noexcept {
  return history_ ? cursor_ : master_.simulation().scheduler.now();
}

/// How many ticks come before `time`.
std::int64_t Judge::row_at(SimTime time) const noexcept {
  const auto elapsed = time - settings_.start_time;
  return elapsed / settings_.dt + (elapsed % settings_.dt > Duration::zero() ? 1 : 0);
}

SimTime Judge::tick_of(std::int64_t row) const noexcept {
  return settings_.start_time + (row - 1) * settings_.dt;
}

Heard Judge::heard() const noexcept {
  Heard heard{};
  for (std::size_t stream = 0; stream < streams_in_use_; ++stream) {
    heard[stream] = streams_[stream]->taken;
  }
  return heard;
}

std::uint64_t Judge::heard_in_all() const noexcept {
  std::uint64_t total = 0;
  for (std::size_t stream = 0; stream < streams_in_use_; ++stream) {
    total += streams_[stream]->taken;
  }
  return total;
}

/// Without the tick whose values are at the cursor, and what has been commanded since.
Disturbances Judge::totals_before_cursor() noexcept {
  if (history_) {
    return history_->notes(row_at(cursor_)).before;
  }
  auto totals = counter_.totals();
  totals.holdover -= counter_.holdover_of_last_tick();
  totals.foreign_commands = foreign_commands_when_halted_;
  return totals;
}

void Judge::begin(Trial& trial) noexcept {
  trial.stage = Trial::Stage::judging;
  is_driven_ = false;
  is_lagging_ = !trial.lags.empty();
  is_extended_ = false;
  failed_between_ticks_.reset();
  watches_deliveries_ = trial.is_on_a_bus && !trial.once && !trial.is_instant;
  last_plain_row_ = 0;
  row_ = first_row_ = row_at(cursor());
  if (history_ && !history_->has(row_)) {
    interrupt(behind_the_history);
    return;
  }
  if (!trial.from) {
    trial.from = cursor();
    trial.deadline = after(cursor(), trial.length);
    trial.before = totals_before_cursor();
    trial.heard_before = history_ ? history_->notes(row_).heard : heard();
  }
  trial.deadline = std::max(trial.deadline, cursor());  // Another trial may have come between.
  const bool may_end_early = trial.once || trial.stream;
  if (trial.deadline > settings_.stop_time && !may_end_early) {
    interrupt(past_the_stop_time);
    return;
  }
  last_row_ = row_at(std::min(trial.deadline, settings_.stop_time));
  plan_plain_rows();
  // Before the first tick there are only initial values, and no check during a span is about those.
  if (row_ == 0 && last_row_ > 0 && !may_end_early) {
    ++row_;
  } else if (is_in_lock_step()) {
    see_the_present(tick_of(row_));
  }
}

void Judge::plan_plain_rows() noexcept {
  if (is_in_lock_step() && streams_in_use_ == 0 && !counter_.counts_ticks() && !is_lagging_) {
    last_plain_row_ = last_row_;
  }
}

inline void Judge::see(const Stores& stores, SimTime tick, std::uint64_t notifications) noexcept {
  auto& trial = *trial_;
  const bool has_item = trial.stream && notifications > trial.heard_before[*trial.stream];
  if (failed_between_ticks_) {
    decide(stores, tick, true);
    return;
  }
  if (is_lagging_) {
    see_while_lagging(stores, tick, has_item);
    return;
  }
  const bool is_found = trial.stream ? has_item : trial.are_met(stores, tick) == trial.once;
  if (is_found || row_ >= last_row_) {
    decide(stores, tick, is_found);
  } else {
    ++row_;
  }
}

/// Some of the values may still be those that the last action found. They can fail a check that
/// takes time, but not pass one.
void Judge::see_while_lagging(const Stores& stores, SimTime tick, bool has_item) noexcept {
  auto& trial = *trial_;
  is_lagging_ = false;
  for (auto& lag : trial.lags) {
    lag.follow(stores, tick);
    is_lagging_ = is_lagging_ || !lag.is_over;
  }
  bool are_met = true;
  bool are_new = true;
  for (std::size_t index = 0; index < trial.conditions.size(); ++index) {
    auto& lag = trial.lags[index];
    const auto finding = trial.conditions[index].judge(stores, tick);
    lag.was_unmet = lag.was_unmet || finding == Finding::unmet;
    are_met = are_met && finding == Finding::met;
    are_new = are_new && (lag.is_over || (lag.is_written && lag.was_unmet));
  }

  bool is_found = false;
  bool needs_more = is_lagging_;
  if (trial.stream) {
    is_found = has_item;
  } else if (trial.once) {
    is_found = are_met && are_new;
    // What is met when the time is up has to be borne out by the first new values.
    needs_more = are_met && !are_new;
  } else {
    is_found = !are_met && !(trial.is_instant && is_lagging_);
    needs_more = is_lagging_ && !is_found && !trial.is_reading;
  }
  if (needs_more && row_ >= last_row_ && !extend(tick)) {
    interrupt(no_time_for_the_effect);
  } else if (is_found || row_ >= last_row_) {
    decide(stores, tick, is_found);
  } else if (is_extended_ && !needs_more) {
    decide(stores, tick, false);
    trial.end = std::min(trial.end, after(tick, settings_.dt));
  } else {
    ++row_;
    plan_plain_rows();
  }
}

/// The run cannot be halted here, so the next tick decides the trial.
void Judge::see_between_ticks() noexcept {
  const auto ticks = master_.ticks();
  // Only once the trial has seen the latest tick.
  if (trial_->stage == Trial::Stage::judging && ticks > 0 && row_ == ticks + 1 &&
      !trial_->are_met(present_, tick_of(ticks))) {
    keep_findings(present_, tick_of(ticks));
    failed_between_ticks_ = master_.simulation().scheduler.now();
    watches_deliveries_ = false;
    last_plain_row_ = 0;
  }
}

/// Takes in the next tick at which the lags may be over. False if the run has none.
bool Judge::extend(SimTime tick) noexcept {
  auto earliest = after(tick, settings_.dt);
  for (const auto& lag : trial_->lags) {
    earliest = std::max(earliest, lag.earliest());
  }
  if (earliest > settings_.last_tick_time()) {
    return false;
  }
  last_row_ = row_at(earliest) + 1;
  trial_->deadline = std::min(tick_of(last_row_ + 1), settings_.stop_time);
  is_extended_ = true;
  // In lock-step the run halts at the deadline that it was given, and is then driven again.
  is_driven_ = is_driven_ && !is_in_lock_step();
  return true;
}

inline void Judge::see_the_present(SimTime tick) noexcept {
  see(present_, tick, trial_->stream ? streams_[*trial_->stream]->taken : 0);
}

void Judge::see_the_history(std::int64_t most_rows) noexcept {
  const auto& trial = *trial_;
  for (; most_rows > 0 && trial.stage == Trial::Stage::judging && row_ <= master_.ticks();
       --most_rows) {
    if (history_->has(row_)) {
      see(history_->stores(row_), tick_of(row_),
          trial.stream ? history_->notes(row_).heard[*trial.stream] : 0);
    } else {
      interrupt(behind_the_history);
    }
  }
}

void Judge::decide(const Stores& stores, SimTime tick, bool is_found) noexcept {
  auto& trial = *trial_;
  trial.stage = Trial::Stage::decided;
  last_plain_row_ = 0;
  trial.tick = failed_between_ticks_.value_or(tick);
  trial.is_found = is_found;
  trial.end = std::min(trial.deadline, settings_.stop_time);
  if (is_found) {
    trial.end = row_ == first_row_ ? cursor() : std::min(trial.end, after(tick, settings_.dt));
  } else if (trial.deadline > settings_.stop_time) {
    trial.interruption = past_the_stop_time;
  }
  if (!failed_between_ticks_) {
    keep_findings(stores, tick);
  }
  if (history_) {
    trial.heard = history_->notes(row_).heard;
  }
}

void Judge::keep_findings(const Stores& stores, SimTime tick) noexcept {
  auto& trial = *trial_;
  for (std::size_t index = 0; index < trial.conditions.size(); ++index) {
    trial.results[index].finding = trial.conditions[index].judge(stores, tick);
    trial.results[index].entry = trial.conditions[index].probe.read(stores);
  }
}

void Judge::interrupt(std::string_view cause) noexcept {
  trial_->stage = Trial::Stage::decided;
  last_plain_row_ = 0;
  trial_->interruption = cause;
  trial_->end = cursor();
}

/// Halts a run in lock-step before its goal, if the tick that has just run gives cause to.
void Judge::steer(SimulationMaster& master) noexcept {
  if (trial_->stage == Trial::Stage::decided) {
    if (trial_->end < trial_->deadline) {
      master.pause();
      // Events between this tick and the next still run, so that the cursor is at a tick.
      if (master.state() == RunState::standby) {
        master.run_until(trial_->end);
      }
    }
  } else if (heard_in_all() - heard_when_driven_ >= max_unsent_notifications) {
    is_driven_ = false;
    master.pause();
  }
}

/// Sets the run going, for a trial that needs more time.
void Judge::drive(SimulationMaster& master) noexcept {
  const bool was_driven = std::exchange(is_driven_, true);
  if (history_ && master.state() == RunState::executing) {
    return;
  }
  if (was_driven) {
    interrupt("the run was paused from outside the procedure");
    return;
  }
  heard_when_driven_ = heard_in_all();
  const auto goal = trial_->stage == Trial::Stage::decided ? trial_->end : trial_->deadline;
  if (const auto started = history_ ? master.start() : master.run_until(goal); !started) {
    interrupt(started.error());
  }
}

void Judge::conclude() noexcept {
  auto& trial = *trial_;
  // A tick's overrun is known only after it has been observed, and so is in the next row's totals.
  const bool has_moved_on = history_ && history_->has(row_ + 1);
  trial.disturbances =
      (has_moved_on ? history_->notes(row_ + 1).before : counter_.totals()) - trial.before;
  trial.has_recording_failed = counter_.has_recording_failed();
  trial.notifications_lost = trial.stream ? streams_[*trial.stream]->lost : 0;
  if (history_) {
    cursor_ = trial.end;
    if (trial.is_found != trial.once || trial.disturbances != Disturbances()) {
      take_samples(trial);
    }
  } else {
    trial.end = cursor();  // Peers in lock-step may have agreed to halt only later.
    trial.heard = heard();
    if (row_ > first_row_) {
      foreign_commands_when_halted_ = counter_.totals().foreign_commands;
    }
  }
  trial.stage = Trial::Stage::over;
}

void Judge::take_samples(Trial& trial) const noexcept {
  const auto oldest =
      std::max({history_->oldest(), first_row_ - rows_sampled_before_a_check, std::int64_t{1}});
  const auto stride =
      std::max<std::int64_t>(row_ - oldest, 0) / std::int64_t{Trial::max_samples} + 1;
  for (auto row = row_; row >= oldest && history_->has(row); row -= stride) {
    for (std::size_t index = 0; index < trial.conditions.size(); ++index) {
      const auto& probe = trial.conditions[index].probe;
      auto& samples = trial.results[index].samples;
      if (probe.type != ValueType::text && samples.size() < samples.capacity()) {
        samples.emplace_back(tick_of(row), *probe.words(history_->stores(row)));
      }
    }
  }
}

}  // namespace orrery::checks

#include "orrery/checks/evaluator.hpp"

namespace orrery::checks {
namespace {

constexpr std::string_view past_the_stop_time =
    "that goes past the stop time; raise simulation.stop_time";
constexpr std::string_view no_time_for_the_effect =
    "the last action cannot show in that before the stop time; raise simulation.stop_time";

}  // namespace

std::int64_t Evaluator::row_at(SimTime time) const noexcept {
  const auto elapsed = time - settings_.start_time;
  return elapsed / settings_.dt + (elapsed % settings_.dt > Duration::zero() ? 1 : 0);
}

SimTime Evaluator::tick_of(std::int64_t row) const noexcept {
  return settings_.start_time + (row - 1) * settings_.dt;
}

void Evaluator::begin(CursorWait& wait, const Position& cursor, bool allows_shortcut) noexcept {
  wait_ = &wait;
  cursor_ = cursor.time;
  row_ = first_row_ = row_at(cursor_);
  last_plain_row_ = 0;
  ends_when_met_ = wait.kind == CursorWait::Kind::within;
  allows_shortcut_ = allows_shortcut;
  is_open_ = true;
  is_lagging_ = !wait.lags.empty();
  is_extended_ = false;
  watches_between_ticks_ = wait.is_on_a_bus && wait.kind == CursorWait::Kind::during;
  failed_between_ticks_.reset();
  if (!wait.start) {
    wait.start = cursor;
    wait.deadline = after(cursor_, wait.length);
  }
  wait.deadline = std::max(wait.deadline, cursor_);  // Another wait may have come between.
  last_row_ = row_at(std::min(wait.deadline, settings_.stop_time));
  if (ends_when_met_ || wait.slot) {
    return;
  }
  if (wait.deadline > settings_.stop_time) {
    interrupt(past_the_stop_time);
  } else if (row_ == 0 && last_row_ > 0) {
    go_on();  // Before the first tick there are only initial values, and no span is about those.
  }
}

void Evaluator::see(const Stores& stores, const RecordCounts& records) noexcept {
  const auto tick = tick_of(row_);
  const auto slot = wait_->slot;
  const bool has_record = slot && records[*slot] > wait_->start->records[*slot];
  if (failed_between_ticks_) {
    decide(stores, tick, true);
  } else if (is_lagging_) {
    see_while_lagging(stores, tick, has_record);
  } else if (const bool is_found = slot ? has_record : are_met(stores, tick) == ends_when_met_;
             is_found || row_ >= last_row_) {
    decide(stores, tick, is_found);
  } else {
    go_on();
  }
}

/// Some of the values may still be those that the last action found. They can fail a check that
/// takes time, but not pass one.
void Evaluator::see_while_lagging(const Stores& stores, SimTime tick, bool has_record) noexcept {
  auto& wait = *wait_;
  is_lagging_ = false;
  for (auto& lag : wait.lags) {
    lag.follow(stores, tick);
    is_lagging_ = is_lagging_ || !lag.is_over;
  }
  bool are_met = true;
  bool are_new = true;
  for (std::size_t index = 0; index < wait.conditions.size(); ++index) {
    auto& lag = wait.lags[index];
    const auto finding = wait.conditions[index].judge(stores, tick);
    lag.was_unmet = lag.was_unmet || finding == Finding::unmet;
    are_met = are_met && finding == Finding::met;
    are_new = are_new && (lag.is_over || (lag.is_written && lag.was_unmet));
  }

  bool is_found = false;
  bool needs_more = is_lagging_;
  if (wait.slot) {
    is_found = has_record;
  } else if (ends_when_met_) {
    is_found = are_met && are_new;
    // What is met when the time is up has to be borne out by the first new values.
    needs_more = are_met && !are_new;
  } else {
    is_found = !are_met && (wait.is_span() || !is_lagging_);
    needs_more = is_lagging_ && !is_found && wait.kind != CursorWait::Kind::reading;
  }
  if (needs_more && row_ >= last_row_ && !extend(tick)) {
    interrupt(no_time_for_the_effect);
  } else if (is_found || row_ >= last_row_) {
    decide(stores, tick, is_found);
  } else if (is_extended_ && !needs_more) {
    decide(stores, tick, false);
    wait.end.time = std::min(wait.end.time, after(tick, settings_.dt));
  } else {
    go_on();
  }
}

/// The run cannot be halted here, so the next tick decides the wait.
void Evaluator::see_between_ticks(const Stores& stores, std::int64_t ticks, SimTime now) noexcept {
  // Only once the wait has seen the latest tick.
  if (ticks > 0 && row_ == ticks + 1 && !are_met(stores, tick_of(ticks))) {
    keep_findings(stores, tick_of(ticks));
    failed_between_ticks_ = now;
    watches_between_ticks_ = false;
    last_plain_row_ = 0;
  }
}

void Evaluator::interrupt(std::string_view cause) noexcept {
  wait_->interruption = cause;
  close(cursor_);
}

void Evaluator::go_on() noexcept {
  ++row_;
  last_plain_row_ = allows_shortcut_ && !is_lagging_ ? last_row_ : 0;
}

/// Takes in the next tick at which the lags may be over. False if the run has none.
bool Evaluator::extend(SimTime tick) noexcept {
  auto earliest = after(tick, settings_.dt);
  for (const auto& lag : wait_->lags) {
    earliest = std::max(earliest, lag.earliest());
  }
  if (earliest > settings_.last_tick_time()) {
    return false;
  }
  last_row_ = row_at(earliest) + 1;
  wait_->deadline = std::min(tick_of(last_row_ + 1), settings_.stop_time);
  is_extended_ = true;
  return true;
}

void Evaluator::decide(const Stores& stores, SimTime tick, bool is_found) noexcept {
  auto& wait = *wait_;
  wait.tick = failed_between_ticks_.value_or(tick);
  wait.is_found = is_found;
  auto end = std::min(wait.deadline, settings_.stop_time);
  if (is_found) {
    end = row_ == first_row_ ? cursor_ : std::min(end, after(tick, settings_.dt));
  } else if (wait.deadline > settings_.stop_time) {
    wait.interruption = past_the_stop_time;
  }
  if (!failed_between_ticks_) {
    keep_findings(stores, tick);
  }
  close(end);
}

void Evaluator::keep_findings(const Stores& stores, SimTime tick) noexcept {
  for (std::size_t index = 0; index < wait_->conditions.size(); ++index) {
    wait_->results[index].finding = wait_->conditions[index].judge(stores, tick);
    wait_->results[index].entry = wait_->conditions[index].probe.read(stores);
  }
}

void Evaluator::close(SimTime end) noexcept {
  wait_->end.time = end;
  is_open_ = watches_between_ticks_ = false;
  last_plain_row_ = 0;
}

}  // namespace orrery::checks

#include "orrery/sim/runner.hpp"

#include "orrery/sim/guarded.hpp"
#include "orrery/system/float_modes.hpp"

namespace orrery {
namespace {

constexpr WarningKind float_modes_changed{
    "float_modes", [](std::string_view /*subject*/, const Evidence& /*evidence*/) {
      return std::string(
          "a model has left its thread rounding otherwise, or flushing tiny numbers to zero, so "
          "other models' results depend on where they run; have it restore the modes before it "
          "returns");
    }};

}  // namespace

void Runner::step(const Tick& tick, std::size_t first, std::size_t last) {
  const auto nothing = [](std::size_t /*position*/) { return true; };
  try {
    if (stopwatch_ == nullptr) {
      steps_.run(tick.index, tick.t, first, last, busy_with_, nothing, nothing);
    } else {
      steps_.run(tick.index, tick.t, first, last, busy_with_, nothing,
                 [stopwatch = stopwatch_](std::size_t position) {
                   stopwatch->after_model(position);
                   return true;
                 });
      stopwatch_->after_models();
    }
  } catch (...) {
    rethrow_named();
  }
  busy_with_.set(nullptr);
}

Runner::Progress Runner::step_ahead(const Tick& tick, std::size_t first, std::size_t last,
                                    const WaitForTurn& wait) {
  wait_ = &wait;
  first_step_ = first;
  bool had_turn = false;
  const auto before = [&](std::size_t position) {
    done_ = position - first;
    begin_job(nullptr);
  };
  const auto after = [&](std::size_t position) {
    had_turn = !end_job();
    if (stopwatch_ != nullptr) {
      stopwatch_->after_model(position);
    }
    return !had_turn;
  };
  try {
    steps_.run(tick.index, tick.t, first, last, busy_with_, before, after);
  } catch (...) {
    rethrow_named();
  }
  busy_with_.set(nullptr);
  if (stopwatch_ != nullptr) {
    stopwatch_->after_models();
  }
  check_float_modes();
  return {had_turn ? done_ + 1 : last - first, had_turn};
}

Runner::Progress Runner::call_ahead(std::span<EarlyEvent> events, const WaitForTurn& wait,
                                    const std::function<bool()>& is_overdue) {
  wait_ = &wait;
  first_step_.reset();
  bool had_turn = false;
  done_ = 0;
  do {
    auto& event = events[done_];
    begin_job(&event);
    call(event.service);
    had_turn = !end_job();
    if (stopwatch_ != nullptr) {
      stopwatch_->after_service(*simulation_.services[event.service].name);
    }
  } while (++done_ < events.size() && !had_turn && !(is_overdue && is_overdue()));
  if (stopwatch_ != nullptr) {
    stopwatch_->after_services();
  }
  check_float_modes();
  return {done_, had_turn};
}

// The job's time so far is a lap of its own, so that the wait is not taken for its work.
void Runner::wait_for_turn() noexcept {
  const auto* job = busy_with_.get();
  if (stopwatch_ != nullptr && first_step_) {
    stopwatch_->after_model(*first_step_ + done_);
    stopwatch_->after_models();
  } else if (stopwatch_ != nullptr) {
    stopwatch_->after_service(*job);
    stopwatch_->after_services();
  }
  busy_with_.set(nullptr);
  (*wait_)(done_);
  busy_with_.set(job);
}

void Runner::check_float_modes() noexcept {
  if (!has_warned_of_modes_ && !has_default_float_modes()) [[unlikely]] {
    has_warned_of_modes_ = true;
    simulation_.notices.warn(float_modes_changed, "(a model)");
  }
}

void Runner::rethrow_named(const std::string* outer) {
  simulation_.bench.make_safe();  // The run fails whatever the earlier jobs do, however long.
  await_turn();
  const auto& who = *busy_with_.get();
  busy_with_.set(outer);
  try {
    throw;
  } catch (const Interruption&) {
    throw;
  } catch (...) {
    throw Interruption(describe_exception(simulation_.timeline.now(), who));
  }
}

}  // namespace orrery

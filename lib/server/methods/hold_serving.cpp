// How a hold sees a method through, while that waits for the run or for the client.

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/pool.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/hold.hpp"
#include "orrery/sim/emulator.hpp"

namespace orrery {
namespace {

/// Suspends a coroutine, and notes where it is to go on.
struct Suspension : std::suspend_always {
  explicit Suspension(std::coroutine_handle<>& where) : place(where) {}
  void await_suspend(std::coroutine_handle<> coroutine) const noexcept { place = coroutine; }

  std::coroutine_handle<>& place;
};

checks::Move move_of(const checks::CursorWait& wait) {
  using enum checks::CursorWait::Kind;
  if (wait.kind == during && !wait.slot) {
    return wait.conditions.empty() ? checks::Move::wait : checks::Move::during;
  }
  return wait.kind == instant ? checks::Move::instant : checks::Move::check;
}

std::string why_undecided(const SimulationMaster& master, const checks::CursorWait& wait) {
  const auto [state, time, ticks, digest] = master.progress();
  const auto stop_time = master.simulation().settings.stop_time;
  if (state == RunState::stopped || state == RunState::failed) {
    return fmt::format("the run has {} at {} s: {}", state == RunState::failed ? "failed" : "ended",
                       format_seconds(time), master.outcome().reason);
  }
  if (state == RunState::completed && time < stop_time) {
    const auto& computers = master.simulation().emulators;
    return fmt::format("{} has ended the run at {} s",
                       !computers.empty() && std::ranges::all_of(computers, &Emulator::has_exited)
                           ? "the flight program's exit with status 0"
                           : "a model",
                       format_seconds(time));
  }
  return std::string(wait.interruption);
}

}  // namespace

void Hold::serve(Call& call, Body body) {
  call_ = call.shared_from_this();
  body_.emplace(RunningBody{call_, body(*this, call)});
  proceed();
}

void Hold::answer(Call& call, Json answer) {
  if (!body_) {
    throw RpcError{RpcCode::refused, "no check is waiting for an answer"};
  }
  call_ = call.shared_from_this();
  exchange_ = std::move(answer);
  suspended_.resume();
  proceed();
}

checks::Task<Json> Hold::ask(Json question) {
  exchange_ = std::move(question);
  exchange_["cursor"] = time_json(cursor_);
  co_await Suspension(suspended_);
  co_return std::move(exchange_);
}

checks::Task<checks::CursorWait> Hold::wait(checks::CursorWait wait) {
  const bool is_reading = wait.kind == checks::CursorWait::Kind::reading;
  const bool takes_samples = driver_->cursor().is_paced() && !is_reading;
  wait.results.resize(wait.conditions.size());
  for (auto& result : wait.results) {
    reserve_pool(result.samples, takes_samples ? checks::CursorWait::max_samples : 0);
  }
  wait_ = std::make_shared<checks::CursorWait>(std::move(wait));
  co_await Suspension(suspended_);
  wait = std::move(*std::exchange(wait_, nullptr));

  if (wait.is_span() && !wait.slot && wait.end.time > wait.start->time) {
    past_.actions.note_wait(wait.end.time);
  }
  if (!is_reading) {
    if (wait.end.time != cursor_) {
      readings_.note_passing_of_time();
    }
    note_move(move_of(wait), wait.end);
  }
  co_return wait;
}

/// Does what the body has been suspended for, or replies with its result.
void Hold::proceed() {
  if (wait_) {
    pursue();
    return;
  }
  call_->conversation().write_samples(Conversation::max_backlog);
  if (!body_->task.await_ready()) {
    std::exchange(call_, nullptr)->reply(exchange_);
    return;
  }
  std::optional<JsonText> result;
  try {
    result = body_->task.await_resume();
  } catch (RpcError& error) {
    error.data["time"] = time_json(cursor_);
    return give_up(std::move(error));
  } catch (const Json::exception& error) {
    return give_up({RpcCode::invalid_params, error.what()});
  } catch (const std::exception& error) {
    return give_up({RpcCode::internal_error, error.what()});
  }
  body_.reset();
  std::exchange(call_, nullptr)->send(std::move(*result));
}

void Hold::poll() {
  take_records();
  if (!wait_ || has_job_) {
    return;
  }
  if (!is_current()) {
    give_up({RpcCode::refused, "the run has been unloaded"});
  } else if (!driver_->cursor().is_paced()) {
    // The run may have halted only so that its notifications can be sent.
    auto& holder = call_->conversation();
    holder.write_samples(Conversation::max_backlog);
    if (holder.output().size() < Conversation::max_backlog) {
      pursue();
    }
  } else if (driver_->has_news() ||
             supervisor_.run()->master().progress().state != RunState::executing) {
    pursue();
  }
}

void Hold::pursue() {
  has_job_ = true;
  const auto is_over = std::make_shared<std::atomic<bool>>(false);
  supervisor_.run()->submit(
      {[driver = driver_, wait = wait_, is_over](SimulationMaster& master) mutable {
         is_over->store(driver->pursue(master, wait));
         return Attempt<>();
       },
       [self = shared_from_this(), is_over](const Result<Progress>& outcome) {
         self->after_job(outcome, is_over->load());
       },
       driver_->cursor().is_paced() ? Job::Kind::changes : Job::Kind::halts,
       [this](const auto& /*master*/) { return driver_->needs_no_tick(*wait_); }});
}

void Hold::after_job(const Result<Progress>& outcome, bool is_over) {
  has_job_ = false;
  if (!wait_) {
    return;
  }
  const auto& run = *supervisor_.run();
  if (!outcome) {
    give_up(rpc_error(outcome.error()));
  } else if (run.stall() && run.stall()->is_past_timeout && !is_over &&
             outcome->state == RunState::executing) {
    give_up({RpcCode::refused, "the simulation is stuck: " + run.stall()->describe()});
  } else if (!is_over) {
    poll();
  } else if (!wait_->interruption.empty()) {
    cursor_ = wait_->end.time;
    give_up(
        {RpcCode::refused, why_undecided(run.master(), *wait_), {{"time", time_json(cursor_)}}});
  } else {
    suspended_.resume();
    proceed();
  }
}

void Hold::give_up(RpcError error) {
  if (std::exchange(wait_, nullptr)) {
    last_span.reset();
  }
  body_.reset();
  if (const auto call = std::exchange(call_, nullptr)) {
    call->fail(std::move(error));
  }
}

}  // namespace orrery

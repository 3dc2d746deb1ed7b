#include "orrery/run/supervisor.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

LoadOutcome refused(std::string message) {
  return tl::unexpected(LoadFailure{{std::move(message), Blame::run}});
}

LoadFailure failure_of(const Scenario& scenario) {
  return scenario.mistakes.empty() ? LoadFailure{*scenario.error}
                                   : LoadFailure::from(scenario.mistakes);
}

LogEntry describe_end(const SimulationMaster& master) {
  const auto progress = master.progress();
  if (progress.state == RunState::failed) {
    return {Severity::error, "the run failed: " + master.outcome().reason, progress.time};
  }
  const auto what = progress.state == RunState::completed ? "completed" : master.outcome().reason;
  return {Severity::info, fmt::format("{} after {} ticks", what, progress.ticks), progress.time};
}

}  // namespace

void LoadFailure::write_to(Log& log) const {
  if (mistakes.empty()) {
    log.write({Severity::error, error.message});
  }
  for (const auto& mistake : mistakes) {
    log.write({Severity::error, mistake.describe()});
  }
}

LoadFailure LoadFailure::from(const Mistakes& mistakes) {
  auto sorted = mistakes.sorted();
  auto message = sorted.front().describe();
  if (sorted.size() > 1) {
    message += fmt::format(" (and {} more)", sorted.size() - 1);
  }
  return {{std::move(message)}, std::move(sorted)};
}

void Supervisor::load(RunRequest request, std::function<void(const LoadOutcome&)> done) {
  if (loading_forbidden_ || is_loading()) {
    done(refused(loading_forbidden_.value_or("another scenario is being loaded; wait for it")));
    return;
  }
  load_done_ = std::move(done);
  const auto begin = [this, request = std::move(request)](const Result<Progress>& checked) {
    if (!checked || shutdown_reason_) {
      end_load(refused(checked ? *shutdown_reason_ : checked.error().message));
    } else {
      making_way_since_.reset();
      has_stopped_current_ = false;
      candidate_ = std::make_unique<Run>(request, facilities_, taken(), log_);
    }
  };
  if (!current_) {
    begin(Progress());
    return;
  }
  // Asked through the gate, so that a start which is still on its way is seen.
  const auto check = [](SimulationMaster& master) -> Attempt<> {
    if (master.state() == RunState::executing) {
      return refusal("the run is executing; pause or stop it first");
    }
    return {};
  };
  current_->submit({.work = check, .done = begin, .kind = Job::Kind::reads});
}

void Supervisor::cancel_load() {
  if (candidate_) {
    candidate_->loader().cancel();
    candidate_->close();
    cancelled_.push_back(std::move(candidate_));
    end_load(refused("loading was stopped"));
  }
}

void Supervisor::shut_down(std::string reason) {
  if (shutdown_reason_) {
    return;
  }
  shutdown_reason_ = std::move(reason);
  forbid_loading("the program is shutting down");
  if (current_) {
    current_->submit({.work =
                          [this](SimulationMaster& master) {
                            master.steering().stop(*shutdown_reason_);
                            return Attempt<>();
                          },
                      .kind = Job::Kind::releases});
  }
  cancel_load();
  facilities_.wake();
}

void Supervisor::abandon() {
  if (current_) {
    const auto& stall = current_->stall();
    current_->abandon(stall ? stall->describe() : "the run did not stop in time");
  }
}

void Supervisor::poll(MonotonicTime now) {
  if (current_) {
    poll_current(now);
  }
  if (candidate_) {
    poll_candidate(now);
  }
  for (auto* runs : {&retiring_, &cancelled_}) {
    std::erase_if(*runs, [](const auto& run) { return run->phase() == Run::Phase::gone; });
  }
  if (const auto& folder = facilities_.run_folder) {
    for (auto& sentence : folder->take_removals()) {
      log_.write({.message = std::move(sentence)});
    }
  }
}

void Supervisor::poll_current(MonotonicTime now) {
  current_->poll(now);
  const bool is_over = current_->is_over();

  const auto& stall = current_->stall();
  const bool is_stuck = stall && stall->is_past_timeout;
  if (is_stuck && !stall_is_reported_) {
    current_->master().simulation().bench.make_safe();
    log().write({Severity::error,
                 "the simulation is stuck: " + stall->describe(),
                 current_->master().progress().time,
                 {{"ORRERY_SUBJECT", stall->culprit}}});
  }
  stall_is_reported_ = is_stuck;

  if (is_over && !std::exchange(end_is_reported_, true)) {
    log_.write(describe_end(current_->master()));
    on_ended(*current_);
  }
  if (is_over && shutdown_reason_ && !current_->has_jobs()) {
    retire(std::move(current_));
    ++generation_;
  }
}

void Supervisor::poll_candidate(MonotonicTime now) {
  const auto phase = candidate_->phase();
  const bool needs_way = candidate_->loader().need() != Loader::Need::nothing;
  candidate_->loader().pass_remarks_to(log_);
  // A teardown that never returns must not keep the next run out.
  const bool is_given_up = has_stopped_current_ && stall_is_reported_;
  if ((phase == Run::Phase::loading && !needs_way) ||
      (current_ && current_->has_jobs() && !is_given_up)) {
    return;
  }
  if (needs_way) {
    make_way(now);
    return;
  }
  candidate_->pass_on_notices();
  if (phase == Run::Phase::rejected) {
    auto failure = failure_of(candidate_->scenario());
    if (current_ && has_stopped_current_) {
      failure.error.message += "; the loaded run had to be stopped first, and reset loads it again";
    }
    const LoadOutcome outcome = tl::unexpected(std::move(failure));
    retire(std::move(candidate_));
    end_load(outcome);
    return;
  }
  retire(std::exchange(current_, std::move(candidate_)));
  ++generation_;
  end_is_reported_ = false;
  log_.write({.message = fmt::format("loaded {} from {}", quoted(current_->scenario().name),
                                     current_->source().file.string())});
  if (const auto recording = current_->journal().status(); recording && recording->error.empty()) {
    log_.write({.message = "recording to " + recording->file.string()});
  }
  end_load({});
}

std::optional<Holdings> Supervisor::taken() const {
  if (current_ && !has_ended(current_->master().progress().state)) {
    return current_->loader().holdings();
  }
  return retiring_.empty() && cancelled_.empty() ? std::nullopt : std::optional(Holdings());
}

void Supervisor::make_way(MonotonicTime now) {
  if (!making_way_since_) {
    making_way_since_ = now;
    ask_current_to_make_way();
  } else if ((retiring_.empty() && cancelled_.empty()) || now - *making_way_since_ > 2s) {
    // If a run that is stuck does hold the session or the port, opening it says so.
    making_way_since_.reset();
    candidate_->loader().go_on();
  }
}

/// It is stopped and not unloaded, so that its values are still there if the candidate fails.
void Supervisor::ask_current_to_make_way() {
  const auto held = taken().value_or(Holdings());
  const auto& needed = candidate_->loader().holdings();
  // A run knows of its ports and devices only once it has been built, and has its session.
  const bool is_in_the_way = needed.has_ports_or_devices() ? held.has_ports_or_devices()
                                                           : needed.shares_session_with(held);
  if (!is_in_the_way) {
    return;
  }
  const bool stops = candidate_->loader().need() == Loader::Need::bench;
  has_stopped_current_ = has_stopped_current_ || stops;
  const auto yield = [stops](SimulationMaster& master) {
    if (stops) {
      master.steering().stop("stopped by unloading");
    } else if (!has_ended(master.state())) {
      master.sync().give_up_name();
    }
    return Attempt<>();
  };
  current_->submit({.work = yield, .kind = stops ? Job::Kind::stops : Job::Kind::reads});
}

void Supervisor::end_load(const LoadOutcome& outcome) {
  std::exchange(load_done_, nullptr)(outcome);
}

void Supervisor::retire(std::unique_ptr<Run> run) {
  if (run) {
    run->close();
    retiring_.push_back(std::move(run));
  }
}

}  // namespace orrery

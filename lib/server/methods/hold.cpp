#include "orrery/methods/hold.hpp"

#include <fmt/core.h>

#include "orrery/core/pool.hpp"
#include "orrery/methods/conversation.hpp"

namespace orrery {
namespace {

static_assert(checks::Heard().size() == Feeds::max_subscriptions);

/// Copying more could make a tick late.
constexpr std::size_t max_surveyed_events = 20'000;

std::string why_undecided(const SimulationMaster& master, const checks::Trial& trial) {
  const auto [state, time, ticks, digest] = master.progress();
  const auto stop_time = master.simulation().settings.stop_time;
  if (state == RunState::stopped || state == RunState::failed) {
    return fmt::format("the run has {} at {} s: {}", state == RunState::failed ? "failed" : "ended",
                       format_seconds(time), master.reason());
  }
  if (state == RunState::completed && time < stop_time) {
    return fmt::format("a model has ended the run at {} s", format_seconds(time));
  }
  return std::string(trial.interruption);
}

}  // namespace

void Hold::join(Call& call, std::string name, const checks::Disturbances& budget) {
  auto& run = call.run();
  const auto found = generation_ == supervisor_.generation() && judge_
                         ? nullptr
                         : std::make_shared<checks::Leftovers>(run.watcher().made_events);
  judge_ = run.watcher().make_judge();
  flow_.emplace(run.master());
  name_ = std::move(name);
  budget_ = budget;
  generation_ = supervisor_.generation();
  subscriptions_ = {};
  last_trial_.reset();
  mark_.reset();

  const auto cursor = std::make_shared<SimTime>();
  const auto events = std::make_shared<std::vector<ScheduledEvent>>();
  reserve_pool(*events, std::min(simulation().scheduler.capacity(), max_surveyed_events));
  const bool is_in_lock_step = judge_->is_in_lock_step();
  run.submit({[&watcher = run.watcher(), judge = judge_, former = judge_, cursor, events,
               found](SimulationMaster& master) mutable {
                watcher.seat(former);
                if (found) {
                  found->survey(master.simulation());
                }
                master.simulation().scheduler.list(*events);
                *cursor = judge->cursor();
                return Attempt<>();
              },
              [self = shared_from_this(), call = call.shared_from_this(), cursor, events, found,
               is_in_lock_step](const Result<Progress>& outcome) {
                if (!outcome) {
                  call->conversation().let_go();
                  call->fail(rpc_error(outcome.error()));
                  return;
                }
                self->flow_->add_events(*events);
                const auto injections =
                    found ? self->take_over(std::move(*found)) : std::vector<std::string>();
                call->reply({{"time", time_json(is_in_lock_step ? outcome->time : *cursor)},
                             {"lock_step", is_in_lock_step},
                             {"dt", format_seconds(self->simulation().settings.dt)},
                             {"injected", injections}});
              },
              is_in_lock_step ? Job::Kind::halts : Job::Kind::changes});
}

std::vector<std::string> Hold::take_over(checks::Leftovers found) {
  const auto restored = std::exchange(restored_, std::nullopt);
  if (!restored) {
    past_ = {{}, std::move(found)};
    for (const auto input : past_.leftovers.pending()) {
      past_.actions.add(flow_->readers(input), past_.leftovers.joined());
    }
    return past_.leftovers.injections(simulation());
  }
  if (const auto saved = saved_.find(*restored); saved != saved_.end()) {
    past_ = saved->second;
    return {};
  }
  // All that is in a checkpoint of the procedure's own choosing is its own.
  past_ = Past();
  for (const auto& fault : found.faults()) {
    faults_[fault.id] = fault;
  }
  return {};
}

void Hold::release(const std::function<void(const Result<Progress>&)>& done) {
  if (pending_) {
    give_up({RpcCode::refused, "the bench has been released"});
  }
  auto* run = supervisor_.run();
  if (run == nullptr) {
    done(Progress());
    return;
  }
  // Once this job is back, so is every input that was still on its way.
  run->submit({[&watcher = run->watcher(),
                former = std::shared_ptr<checks::Judge>()](SimulationMaster& /*master*/) mutable {
                 watcher.seat(former);
                 return Attempt<>();
               },
               [self = shared_from_this(), done](const Result<Progress>& outcome) {
                 if (outcome) {
                   self->tidy(done);
                 } else {
                   done(outcome);
                 }
               }});
}

void Hold::tidy(const std::function<void(const Result<Progress>&)>& done) {
  const auto work = [self = shared_from_this()](SimulationMaster& master) {
    // What has already expired is refused, which changes nothing.
    const SourceId source("end of a procedure");
    for (const auto& [id, fault] : self->faults_) {
      master.admit({FaultClearing{id}, source});
    }
    for (const auto& [id, service] : self->events_) {
      if (const auto event = master.simulation().scheduler.find(id);
          event && event->service == service) {
        master.admit({EventDeletion{id}, source});
      }
    }
    return Attempt<>();
  };
  supervisor_.run()->submit({work, done});
}

std::shared_ptr<checks::Judge> Hold::judge() const {
  return generation_ == supervisor_.generation() ? judge_ : nullptr;
}

void Hold::remember(const Input& input, const Admission& admission) {
  auto entrances = flow_->entrances(input.action);
  auto time = admission.time;
  if (const auto* injection = std::get_if<Injection>(&input.action); injection && injection->at) {
    entrances.clear();  // What is for later is not waited for.
  } else if (const auto* fault = std::get_if<FaultInjection>(&input.action)) {
    faults_[admission.fault] = fault->fault;
    entrances.resize(fault->at > time ? 0 : entrances.size());
  } else if (const auto* clearing = std::get_if<FaultClearing>(&input.action)) {
    entrances = entrances_of_faults(clearing->fault);
    past_.leftovers.clear_fault(clearing->fault, time, !past_.actions.has_waited());
  } else if (const auto* creation = std::get_if<EventCreation>(&input.action)) {
    events_.push_back({admission.event, creation->service});
    if (creation->delta_time < simulation().settings.dt) {
      time += creation->delta_time + Duration(1);  // It runs after a tick of the same time.
    } else {
      entrances.clear();
    }
  } else if (const auto* deletion = std::get_if<EventDeletion>(&input.action)) {
    past_.leftovers.delete_event(deletion->event, time);
  }
  past_.actions.add(entrances, time);
}

std::vector<checks::SignalFlow::Node> Hold::entrances_of_faults(std::optional<FaultId> id) const {
  std::vector<checks::SignalFlow::Node> entrances;
  const auto add = [&](FaultId each, const Fault& fault) {
    if (each == id.value_or(each)) {
      std::ranges::copy(flow_->entrances(FaultInjection{fault}), std::back_inserter(entrances));
    }
  };
  for (const auto& [own, fault] : faults_) {
    add(own, fault);
  }
  for (const auto others : {std::span(past_.leftovers.faults()), simulation().faults.plan()}) {
    for (const auto& fault : others) {
      add(fault.id, fault);
    }
  }
  return entrances;
}

checks::Lag Hold::lag(std::optional<checks::SignalFlow::Node> writer, checks::Look look) {
  return past_.actions.lag(*flow_, writer, look, simulation().settings.start_time);
}

std::optional<SimTime> Hold::new_from(const checks::Probe& probe) {
  const auto writer = flow_->writer(probe);
  return writer ? past_.actions.soonest(*flow_, *writer, simulation().settings.start_time)
                : std::nullopt;
}

std::size_t Hold::vacant_stream(const Conversation& holder) const {
  const auto vacant = std::ranges::find_if_not(
      subscriptions_, [&](std::int64_t subscription) { return holder.feeds().has(subscription); });
  return static_cast<std::size_t>(vacant - subscriptions_.begin());
}

void Hold::name_stream(std::size_t stream, std::int64_t subscription) {
  subscriptions_.at(stream) = subscription;
}

void Hold::conduct(Call& call, checks::Trial trial, Report report) {
  trial.results.resize(trial.conditions.size());
  const bool takes_samples = !judge_->is_in_lock_step() && !trial.is_reading;
  for (auto& result : trial.results) {
    reserve_pool(result.samples, takes_samples ? checks::Trial::max_samples : 0);
  }
  pending_ = {call.shared_from_this(), std::make_shared<checks::Trial>(std::move(trial)),
              std::move(report)};
  pursue();
}

void Hold::mark_start_of(const checks::Trial& trial) {
  mark_ = Mark{trial.from.value_or(trial.end), trial.before};
}

checks::Trial Hold::from_mark(checks::Trial trial) const {
  if (mark_) {
    trial.disturbances = trial.disturbances - (mark_->before - trial.before);
    trial.before = mark_->before;
    trial.from = mark_->time;
  }
  return trial;
}

void Hold::poll() {
  if (!pending_ || pending_->has_job) {
    return;
  }
  if (!judge()) {
    give_up({RpcCode::refused, "the run has been unloaded"});
  } else if (judge_->is_in_lock_step()) {
    // The run may have halted only so that its notifications can be sent.
    auto& holder = pending_->call->conversation();
    holder.write_samples(Conversation::max_backlog);
    if (holder.output().size() < Conversation::max_backlog) {
      pursue();
    }
  } else if (judge_->has_decided() ||
             supervisor_.run()->master().progress().state != RunState::executing) {
    pursue();
  }
}

void Hold::pursue() {
  pending_->has_job = true;
  const auto is_over = std::make_shared<std::atomic<bool>>(false);
  supervisor_.run()->submit(
      {[judge = judge_, trial = pending_->trial, is_over](SimulationMaster& master) mutable {
         is_over->store(judge->pursue(master, trial) == checks::Trial::Stage::over);
         return Attempt<>();
       },
       [self = shared_from_this(), is_over](const Result<Progress>& outcome) {
         self->after_job(outcome, is_over->load());
       },
       judge_->is_in_lock_step() ? Job::Kind::halts : Job::Kind::changes});
}

void Hold::after_job(const Result<Progress>& outcome, bool is_over) {
  if (!pending_) {
    return;
  }
  pending_->has_job = false;
  const auto& run = *supervisor_.run();
  if (!outcome) {
    give_up(rpc_error(outcome.error()));
  } else if (run.stall() && run.stall()->is_past_timeout && !is_over &&
             outcome->state == RunState::executing) {
    give_up({RpcCode::refused, "the simulation is stuck: " + run.stall()->describe()});
  } else if (!is_over) {
    poll();
  } else if (const auto trial = pending_->trial; !trial->interruption.empty()) {
    give_up(
        {RpcCode::refused, why_undecided(run.master(), *trial), {{"time", time_json(trial->end)}}});
  } else {
    const auto [call, judged, report, has_job] = *std::exchange(pending_, std::nullopt);
    if (!judged->is_instant) {
      last_trial_ = judged;
    }
    if (!judged->is_instant && !judged->stream && judged->end > judged->from) {
      past_.actions.note_wait(judged->end);
    }
    call->conversation().write_samples(Conversation::max_backlog);
    if (auto answer = report(*judged)) {
      call->reply(std::move(*answer));
    } else {
      call->fail(std::move(answer.error()));
    }
  }
}

void Hold::give_up(RpcError error) {
  last_trial_.reset();
  std::exchange(pending_, std::nullopt)->call->fail(std::move(error));
}

}  // namespace orrery

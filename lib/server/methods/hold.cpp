#include "orrery/methods/hold.hpp"

#include <fmt/core.h>

#include "orrery/core/pool.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/sim/late_losses.hpp"

namespace orrery {
namespace {

static_assert(checks::RecordCounts().size() == Feeds::max_subscriptions);

/// Copying more could make a tick late.
constexpr std::size_t max_surveyed_events = 20'000;

/// A busy stream leaves the I/O thread to others after so many. No queue holds more.
constexpr int max_records_per_poll = 4096;

}  // namespace

void Hold::join(Call& call, std::string name, const checks::Disturbances& budget,
                bool keeps_records) {
  auto& run = call.run();
  const auto found =
      is_current() ? nullptr : std::make_shared<checks::Leftovers>(run.watcher().made_events);
  driver_ = run.watcher().make_driver();
  flow_.emplace(run.master());
  readings_.follow(LateLosses::of(simulation()));
  name_ = std::move(name);
  budget_ = budget;
  keeps_records_ = keeps_records;
  generation_ = supervisor_.generation();
  body_.reset();
  subscriptions_ = {};
  last_span.reset();
  mark.reset();

  const auto cursor = std::make_shared<checks::Position>();
  const auto events = std::make_shared<std::vector<ScheduledEvent>>();
  reserve_pool(*events, std::min(simulation().scheduler.capacity(), max_surveyed_events));
  const bool is_paced = driver_->cursor().is_paced();
  run.submit({[&watcher = run.watcher(), driver = driver_, former = driver_, cursor, events,
               found](SimulationMaster& master) mutable {
                watcher.seat(former);
                if (found) {
                  found->survey(master.simulation());
                }
                master.simulation().scheduler.list(*events);
                *cursor = driver->cursor().catch_up();
                return Attempt<>();
              },
              [self = shared_from_this(), call = call.shared_from_this(), cursor, events, found,
               is_paced](const Result<Progress>& outcome) {
                if (!outcome) {
                  call->conversation().let_go();
                  call->fail(rpc_error(outcome.error()));
                  return;
                }
                // Peers in lock-step may have agreed to halt only later.
                self->cursor_ = cursor->time = is_paced ? cursor->time : outcome->time;
                self->stimulus_ = checks::Stimulus(*cursor);
                self->readings_.note_action(std::nullopt);
                self->flow_->add_events(*events);
                const auto injections =
                    found ? self->take_over(std::move(*found)) : std::vector<std::string>();
                call->reply({{"time", time_json(cursor->time)},
                             {"lock_step", !is_paced},
                             {"injected", injections}});
              },
              is_paced ? Job::Kind::changes : Job::Kind::halts});
}

std::vector<std::string> Hold::take_over(checks::Leftovers found) {
  const auto restored = std::exchange(restored_, std::nullopt);
  if (!restored) {
    past_ = {{}, std::move(found)};
    for (const auto input : past_.leftovers.pending()) {
      const auto joined = past_.leftovers.joined();
      past_.actions.add(flow_->readers(input), joined, joined);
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
  give_up({RpcCode::refused, "the bench has been released"});
  auto* run = supervisor_.run();
  if (run == nullptr) {
    done(Progress());
    return;
  }
  // Once this job is back, so is every input that was still on its way.
  run->submit({[&watcher = run->watcher(), former = std::shared_ptr<checks::WaitDriver>()](
                   SimulationMaster& /*master*/) mutable {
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

void Hold::count_foreign_command() {
  if (is_current()) {
    driver_->cursor().count_foreign_command();
  }
}

void Hold::admit(Call& call, const Input& input, Call::AdmissionReport report,
                 Call::IsLight is_light) {
  const auto admission = std::make_shared<Admission>();
  const auto number = std::make_shared<std::uint32_t>();
  move_to_present(
      call, checks::Move::action,
      [input, admission, number, late = LateLosses::of(simulation())](SimulationMaster& master) {
        const auto before = late ? late->last_number : 0;
        return master.admit(input).map([&](const Admission& admitted) {
          *admission = admitted;
          *number = late && late->last_number != before ? late->last_number : 0;
        });
      },
      [this, input, admission, number, report = std::move(report)] {
        remember(input, *admission);
        auto reply = report(*admission);
        if (!admission->loss.empty()) {
          reply.add("ticket", readings_.note_loss(admission->loss, cursor_));
        } else if (*number != 0) {
          reply.add("ticket", readings_.note_departure(*number));
        }
        return reply;
      },
      std::move(is_light));
}

void Hold::follow(Call& call, const std::shared_ptr<Feed>& feed) {
  auto& feeds = call.conversation().feeds();
  const auto slot = static_cast<std::size_t>(
      std::ranges::find_if(subscriptions_,
                           [&](const auto& each) { return !each || !feeds.has(each->id); }) -
      subscriptions_.begin());
  move_to_present(
      call, checks::Move::catch_up,
      [feed, driver = driver_, slot,
       counts =
           std::shared_ptr<const QueueCounts>(feed, feed->counts())](auto& /*master*/) mutable {
        return feed->attach().map([&] { driver->cursor().count_records(slot, counts); });
      },
      [this, feed, &feeds, slot]() -> Json {
        const bool is_kept = keeps_records_ && feed->codec() != nullptr;
        const auto id = feeds.add(feed, /*is_sent=*/!is_kept);
        subscriptions_[slot] = std::make_unique<Subscription>(Subscription{id, slot, feed});
        if (is_kept) {
          subscriptions_[slot]->log.emplace(*feed->codec());
        }
        return {{"subscription", id}};
      });
}

void Hold::catch_up(Call& call) {
  move_to_present(
      call, checks::Move::catch_up, [](auto& /*master*/) { return Attempt<>(); },
      [this]() -> Json {
        return {{"time", time_json(cursor_)}};
      });
}

void Hold::move_to_present(Call& call, checks::Move move, Call::Work work,
                           std::function<JsonText()> report, Call::IsLight is_light) {
  body_.reset();
  const auto cursor = std::make_shared<checks::Position>();
  call.perform(
      [work = std::move(work), driver = driver_, cursor](SimulationMaster& master) {
        return work(master).map([&] { *cursor = driver->cursor().catch_up(); });
      },
      [self = shared_from_this(), move, cursor, report = std::move(report)](const Progress&) {
        self->note_move(move, *cursor);
        auto reply = report();
        reply.add("cursor", cursor->time);
        return reply;
      },
      std::move(is_light));
}

void Hold::note_move(checks::Move move, const checks::Position& cursor) {
  cursor_ = cursor.time;
  move = stimulus_.classify(move, cursor);
  take_records();
  for (const auto& subscription : subscriptions_) {
    if (subscription && subscription->log) {
      subscription->log->follow(cursor.records[subscription->slot], move);
    }
  }
}

void Hold::take_records() {
  for (const auto& subscription : subscriptions_) {
    for (int count = 0; subscription && subscription->log && count < max_records_per_poll;
         ++count) {
      const auto record = is_current() ? subscription->feed->next() : std::nullopt;
      if (!record) {
        break;
      }
      subscription->log->add(*record);
    }
  }
}

void Hold::remember(const Input& input, const Admission& admission) {
  auto entrances = flow_->entrances(input.action);
  auto time = admission.time;
  readings_.note_action(cursor_);
  if (const auto* injection = std::get_if<Injection>(&input.action); injection && injection->at) {
    entrances.clear();  // What is for later is not waited for.
  } else if (const auto* fault = std::get_if<FaultInjection>(&input.action)) {
    auto& own = faults_[admission.fault] = fault->fault;
    own.id = admission.fault;
    own.from = fault->at.value_or(time);
    own.until = fault->duration ? after(own.from, *fault->duration) : never;
    flow_->note_fault(own);
    entrances.resize(fault->at > time ? 0 : entrances.size());
    if (fault->fault.kind.view() != "silent") {
      readings_.note_distortion(fault->fault.target.view());
    }
  } else if (const auto* clearing = std::get_if<FaultClearing>(&input.action)) {
    entrances = entrances_of_faults(clearing->fault);
    flow_->forget_fault(clearing->fault);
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
  past_.actions.add(entrances, time, flow_->time_of_entry(input.action, time));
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

checks::Lag Hold::lag(std::optional<checks::SignalFlow::Node> writer,
                      const checks::CursorWait& wait) {
  return past_.actions.lag(*flow_, writer, wait, simulation().settings.start_time);
}

std::optional<SimTime> Hold::new_from(const checks::Probe& probe) {
  const auto writer = flow_->writer(probe);
  return writer ? past_.actions.soonest(*flow_, *writer, simulation().settings.start_time)
                : std::nullopt;
}

Hold::Subscription& Hold::subscription(const Call& call) {
  const auto id = call.positive_integer("subscription");
  for (const auto& each : subscriptions_) {
    if (each && each->id == id && call.conversation().feeds().has(id)) {
      return *each;
    }
  }
  throw RpcError{RpcCode::invalid_params,
                 "subscription: it is not one of a stream that was made during this hold"};
}

JsonText Hold::counts_text(const checks::RecordCounts& counts) const {
  JsonText text;
  for (const auto& each : subscriptions_) {
    if (each) {
      text.add(std::to_string(each->id), counts[each->slot]);
    }
  }
  return text;
}

std::vector<std::string> Hold::doubts(const checks::Position& start,
                                      const checks::CursorWait& wait) const {
  const auto& run = *supervisor_.run();
  // The run file's losses arise on the threads that write it, where the cursor does not see them.
  const auto recording = run.journal().status().value_or(RecordingStatus());
  const auto first_tick = start.time - simulation().settings.dt;
  auto disturbances = wait.end.disturbances - start.disturbances;
  for (const auto& gap : recording.gaps) {
    const bool goes_on = gap.cause == gap_cause::over_budget;
    if (gap.is_loss() && gap.first_time < wait.end.time &&
        (goes_on || gap.last_time >= first_tick)) {
      ++disturbances.gaps;
    }
  }
  auto doubts = disturbances.beyond(budget_);
  if (disturbances.overruns > budget_.overruns) {
    const auto number = static_cast<std::uint64_t>(start.disturbances.overruns);
    if (const auto first = run.master().executive().meter()->trace().overruns().at(number)) {
      doubts.front() += "; " + first->sentence();
    }
  }
  if (wait.has_recording_failed || !recording.error.empty()) {
    doubts.emplace_back("a recording has failed, and may not hold the check");
  }
  if (wait.records_lost > 0) {
    doubts.push_back(fmt::format("{} of the stream's records came too fast, and were missed",
                                 wait.records_lost));
  }
  std::ranges::move(past_.leftovers.doubts(simulation(), wait.end.time, budget_.foreign_commands),
                    std::back_inserter(doubts));
  return doubts;
}

}  // namespace orrery

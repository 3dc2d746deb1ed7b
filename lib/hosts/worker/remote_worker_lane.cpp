// The steps and events of a worker's models, as the master sees them.

#include "orrery/worker/remote_worker.hpp"

namespace orrery {

bool RemoteWorker::begin_tick(const Tick& tick) {
  tick_ = tick;
  const bool is_due = std::ranges::any_of(periods_in_ticks_, [&](std::int64_t period) {
    return period == 1 || tick.index % period == 0;
  });
  lacks_inputs_ = owes_outputs_ = is_due;
  return is_due;
}

void RemoteWorker::start_steps(std::size_t first, std::size_t last) {
  order_steps(first == 0 && last == attached_.size() ? Order::tick : Order::steps, first, last);
  events_ = {};
  jobs_ = Jobs::running;
  send();
}

void RemoteWorker::step(std::size_t model) {
  order_steps(Order::step, model, model + 1);
  carry_out();
}

void RemoteWorker::order_steps(Order order, std::size_t first, std::size_t last) {
  send_frame();
  message_.start(order);
  if (order != Order::tick) {
    message_.put(first, last);
  }
  if (std::exchange(lacks_inputs_, false)) {
    put_inputs();
  }
}

void RemoteWorker::end_tick() {
  if (std::exchange(owes_outputs_, false)) {
    fetch_ports();
  }
}

void RemoteWorker::start_events(std::span<EarlyEvent> events) {
  send_frame();
  events_ = events.first(std::min(events.size(), max_events_in_order));
  message_.start(Order::events, simulation_.timeline.now());
  for (const auto& event : events_) {
    message_.put(event.id, event.successor, event.cycle_time,
                 their_services_[index_of(event.service)]);
  }
  jobs_ = Jobs::running;
  send();
}

Lane::Stop RemoteWorker::await_stop() {
  const auto& settings = simulation_.settings;
  const auto extra = events_.size() > 1 ? time_to_begin_events(settings) : Duration::zero();
  return await_stop(std::min(settings.sync_timeout, Duration::max() - extra) + extra);
}

Lane::Stop RemoteWorker::await_stop(Duration timeout) {
  auto report = await_done(timeout);
  jobs_ = Jobs::ended;
  if (!has_stopped_short_) {
    read_outputs(report);
    owes_outputs_ = false;
    return {attached_.size()};
  }
  const Stop stop{report.get_up_to(events_.empty() ? attached_.size() : events_.size()),
                  report.flag()};
  read_effects(report);
  if (stop.needs_turn) {
    jobs_ = Jobs::waiting;
    is_busy_ = true;
  }
  return stop;
}

void RemoteWorker::read_effects(MessageReader& message) {
  while (!message.rest().empty() && !events_.empty()) {
    auto& effect = events_[message.get_up_to(events_.size() - 1)].effect;
    if (const auto request = message.get<Report>(); request == Report::schedule) {
      auto plan = message.get<EventPlan>();
      plan.service = our_service(plan.service);
      effect = plan;
    } else if (request == Report::change) {
      effect = message.get<EventChange>();
    } else {
      effect = EarlyEvent::Removal();
    }
  }
}

void RemoteWorker::give_turn() {
  give_turn(simulation_.settings.sync_timeout);
}

void RemoteWorker::give_turn(Duration timeout) {
  if (std::exchange(jobs_, Jobs::in_turn) == Jobs::waiting) {
    message_.start(Order::answer);
    send();
  }
  await_done(timeout);
  jobs_ = Jobs::ended;
}

// Another part of this instant has failed, and this worker may yet finish its own.
void RemoteWorker::wind_down() noexcept {
  guarded(title_, Blame::run, [this] {
    if (is_busy_ && jobs_ == Jobs::running) {
      await_stop(time_to_die);
    }
    if (is_busy_ && jobs_ != Jobs::ended) {
      give_turn(time_to_die);
    }
    return Result<>();
  });
  jobs_ = Jobs::ended;
}

void RemoteWorker::set_frame(Duration frame, Clock& /*clock*/,
                             std::span<Stopwatch::Cost> /*costs*/) {
  unsent_frame_ = frame;
}

// Not sooner, as only an instant can fail for want of an answer.
void RemoteWorker::send_frame() {
  if (unsent_frame_) [[unlikely]] {
    message_.start(Order::pace, *std::exchange(unsent_frame_, std::nullopt));
    carry_out();
  }
}

void RemoteWorker::note_slowest(MessageReader& message) {
  const auto kind = message.get_up_to(TracedSpan::Kind::service);
  const auto lasting = [&](std::string_view name) -> std::string_view {
    if (kind == TracedSpan::Kind::model) {
      const auto model = std::ranges::find(plan_.models, name, &HostedModel::id);
      return model != plan_.models.end() ? model->id : std::string_view();
    }
    for (const auto& service : services_) {
      if (const auto& own = *simulation_.services[service.ours].name; own == name) {
        return own;
      }
    }
    return {};
  };
  Lap lap{{.name = lasting(message.text()), .kind = kind}};
  lap.last_of_group = lasting(message.text());
  lap.span.companions = message.get<std::uint32_t>();
  lap.span.cost = message.get<Duration>();
  if (!lap.span.name.empty()) {
    slowest_ = lap;
  }
}

}  // namespace orrery

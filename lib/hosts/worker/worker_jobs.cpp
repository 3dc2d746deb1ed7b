// The steps and events that the master orders.

#include <ctime>

#include "orrery/worker/worker.hpp"

namespace orrery {
namespace {

/// Right to a few milliseconds, and cheap enough to be read after each event.
Duration coarse_time() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

template <class Run>
Runner::Progress Worker::run_ahead(Run run) {
  if (stopwatch_) {
    stopwatch_->start();
  }
  is_ahead_ = true;  // A failure ends the run, so nothing depends on this after one.
  const auto progress = run();
  is_ahead_ = false;
  return progress;
}

void Worker::step(Order order, MessageReader& message) {
  const auto& settings = simulation_.settings;
  now_ = settings.start_time + tick_ * settings.dt;
  const Tick tick{tick_, now_, settings.dt};
  const auto count = runner_.steps().size();
  const auto first = order == Order::tick ? 0 : message.get_up_to(count);
  const auto last = order == Order::tick ? count : message.get_up_to(count);
  if (!message.rest().empty()) {
    message.get_bytes(std::as_writable_bytes(simulation_.commands.slots().words()));
  }
  models_.raise_kept_warnings();
  events_.clear();
  if (order == Order::step) {
    runner_.step(tick, first, last);
    if (stopwatch_) {
      stopwatch_->take_slowest();  // The master times such a step itself.
    }
    report(Report::done);
    return;
  }
  const auto progress =
      run_ahead([&] { return runner_.step_ahead(tick, first, last, wait_for_turn_); });
  if (progress.had_turn) {
    report(Report::done);
  } else if (order == Order::tick) {
    report(Report::done).put_bytes(std::as_bytes(simulation_.parameters.draft()));
  } else {
    report_stop(progress.done, false);
  }
}

void Worker::run_events(MessageReader& message) {
  now_ = message.get<SimTime>();
  events_.clear();
  do {
    events_.push_back({{.id = message.get<EventId>(),
                        .successor = message.get<EventId>(),
                        .cycle_time = message.get<Duration>(),
                        .service = read_service(message)}});
  } while (!message.rest().empty());
  const auto deadline = coarse_time() + time_to_begin_events(simulation_.settings);
  const auto progress = run_ahead([&] {
    return runner_.call_ahead(events_, wait_for_turn_,
                              [deadline] { return coarse_time() > deadline; });
  });
  if (progress.had_turn) {
    report(Report::done);
  } else {
    report_stop(progress.done, false);
  }
}

void Worker::call(MessageReader& message) {
  now_ = message.get<SimTime>();
  runner_.call(read_service(message));
  report(Report::done);
}

void Worker::pace(Duration frame) {
  if (!stopwatch_ && hooks_.clock != nullptr) {
    runner_.time_by(
        stopwatch_.emplace(*hooks_.clock, runner_.steps(), std::span<Stopwatch::Cost>()));
  }
  if (stopwatch_) {
    stopwatch_->set_frame(frame);
  }
  report(Report::done);
}

void Worker::wait_for_turn(std::size_t done) {
  report_stop(done, true);
  ask();
  if (stopwatch_) {
    stopwatch_->start();
  }
}

void Worker::report_stop(std::size_t done, bool needs_turn) {
  announce_services();
  report(Report::stopped).put(done, needs_turn);
  for (std::size_t place = 0; place < events_.size(); ++place) {
    const auto& effect = events_[place].effect;
    if (const auto* plan = std::get_if<EventPlan>(&effect)) {
      message_.put(place, Report::schedule, *plan);
    } else if (const auto* change = std::get_if<EventChange>(&effect)) {
      message_.put(place, Report::change, *change);
    } else if (std::holds_alternative<EarlyEvent::Removal>(effect)) {
      message_.put(place, Report::remove);
    }
  }
}

ServiceId Worker::read_service(MessageReader& message) const {
  const auto service = message.get<ServiceId>();
  if (index_of(service) >= announced_services_) {
    MessageReader::throw_malformed();
  }
  return service;
}

}  // namespace orrery

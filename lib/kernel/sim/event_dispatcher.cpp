#include "orrery/sim/event_dispatcher.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/pool.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {

void EventBudget::refuse(const Simulation& simulation, ServiceId service) {
  throw Interruption(fmt::format("time cannot pass {} s: {} keeps being scheduled with no delay",
                                 format_seconds(simulation.scheduler.now()),
                                 *simulation.services[service].name));
}

EventDispatcher::EventDispatcher(Simulation& simulation, Runner& own)
    : Dispatcher(simulation, own), scheduler_(simulation.scheduler) {}

void EventDispatcher::add(ServiceId service, Lane* lane) {
  const std::size_t number = std::ranges::find(queues_, lane, &Queue::lane) - queues_.begin();
  if (number == queues_.size()) {
    queues_.push_back({{lane}});
  }
  queue_numbers_.resize(std::max(queue_numbers_.size(), index_of(service) + 1), no_queue);
  queue_numbers_[index_of(service)] = static_cast<std::uint32_t>(number);
}

void EventDispatcher::make_room() {
  if (queues_.size() == 1) {
    queue_numbers_.clear();  // With nothing to run beside them, they are quicker alone.
    return;
  }
  reserve_pool(due_, scheduler_.capacity());
  dealt_.resize(scheduler_.capacity());
}

void EventDispatcher::run_side_by_side(EventBudget& budget) {
  budget_ = &budget;
  taken_ = 0;
  const auto dealt = untaken_ = fill_queues();
  for (auto& queue : std::span(queues_).subspan(1)) {
    start(queue);
  }
  note_starts();
  // Going on with forgotten events for as long as dealing them took keeps that cost linear.
  const auto can_go_on = [&] {
    return taken_ < dealt && scheduler_.next_time() == scheduler_.now() &&
           queue_of(scheduler_.next_due().service) != nullptr;
  };
  for (const auto& own = queues_.front(); untaken_ > 0 || can_go_on();) {
    if (own.next < own.events.size()) {
      run_own_events();
    } else {
      take_next();
    }
  }
}

/// Returns how many events it has dealt.
std::size_t EventDispatcher::fill_queues() {
  if (const std::pair present(scheduler_.now(), scheduler_.revision()); listed_at_ != present) {
    scheduler_.list_due(due_);
    listed_at_ = present;
    undealt_ = 0;
  }
  for (auto& queue : queues_) {
    queue = {{queue.lane}};
  }
  const auto first = std::ranges::find(due_.begin() + static_cast<std::ptrdiff_t>(undealt_),
                                       due_.end(), scheduler_.next_due().id, &DueEvent::id);
  auto last = first;
  for (; last != due_.end() && queue_of(last->service) != nullptr; ++last) {
    ++queue_of(last->service)->stride;
  }
  auto* place = dealt_.data();
  for (auto& queue : queues_) {
    queue.events = {std::exchange(place, place + queue.stride), 0};
  }
  for (const auto& event : std::span(first, last)) {
    auto& events = queue_of(event.service)->events;
    events = {events.data(), events.size() + 1};
    events.back() = {event};
  }
  undealt_ = last - due_.begin();
  return last - first;
}

void EventDispatcher::start(Queue& queue) {
  if (const auto rest = queue.events.subspan(queue.next); !rest.empty()) {
    queue.lane->start_events(rest.first(std::min(rest.size(), queue.stride)));
    queue.state = Progress::State::running;
  }
}

void EventDispatcher::run_own_events() {
  auto& own = queues_.front();
  const auto first = own.next;
  const auto progress = run_own([&](Runner& runner, const auto& wait) {
    return runner.call_ahead(own.events.subspan(first), wait);
  });
  own.next = first + progress.done;
  if (progress.had_turn) {
    end_turn(own);
  }
}

/// Takes the next event from the list, or else brings it a step nearer to that.
void EventDispatcher::take_next() {
  const auto event = scheduler_.next_due();
  auto* queue = queue_of(event.service);
  const bool has_events = queue != nullptr && queue->taken < queue->events.size();
  if (queue == nullptr || (has_events && queue->events[queue->taken].id != event.id)) {
    throw Interruption(fmt::format(
        "at {} s, an event of {} was touched by a model that has no link to it; have that model "
        "find the service, or run with one thread and no worker",
        format_seconds(scheduler_.now()),
        event.service == ServiceTable::tick ? "the tick"
                                            : *simulation().services[event.service].name));
  }
  if (!has_events) {
    *queue = {{queue->lane}, {&queue->unforeseen, 1}, 0, 1, {event}};
    ++untaken_;
  } else if (queue->taken < queue->next) {
    take(*queue);
  } else if (queue->state == Progress::State::idle) {
    start(*queue);
  } else if (queue->state == Progress::State::running) {
    const auto first = queue->next;
    await_stop(*queue);
    // Each turn ends what a lane was started on, so it is not given far more than it got through.
    queue->stride = 2 * (queue->next - first + 1);
  } else {
    take(*queue);
    give_turn(*queue);
    end_turn(*queue);
    start(*queue);
  }
}

void EventDispatcher::take(Queue& queue) {
  const auto& event = queue.events[queue.taken++];
  --untaken_;
  ++taken_;
  budget_->spend_on(scheduler_.take_next());
  if (!event.apply_effect(scheduler_)) {
    throw Interruption(fmt::format("at {} s, the event list refused what {} had asked of it",
                                   format_seconds(scheduler_.now()),
                                   *simulation().services[event.service].name));
  }
  revision_before_turn_ = scheduler_.revision();
}

void EventDispatcher::end_turn(Queue& queue) {
  if (scheduler_.revision() != revision_before_turn_) {
    untaken_ -= queue.events.size() - queue.taken;
    queue.events = queue.events.first(queue.taken);
  }
}

void EventDispatcher::end_jobs_before_own(std::size_t done) {
  auto& own = queues_.front();
  own.next += done;
  while (own.taken < own.next || scheduler_.next_due().id != own.events[own.next].id) {
    take_next();
  }
  take(own);
}

}  // namespace orrery

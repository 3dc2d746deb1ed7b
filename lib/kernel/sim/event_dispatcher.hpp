#pragma once

#include <vector>

#include "orrery/sim/dispatcher.hpp"

namespace orrery {

/// How many more events may run at one time, before they are taken to breed without end.
class EventBudget {
 public:
  explicit EventBudget(const Simulation& simulation)
      : simulation_(simulation), left_(simulation.scheduler.capacity() + 1'000'000) {}

  void spend_on(ServiceId service) {
    if (left_-- == 0) [[unlikely]] {
      refuse(simulation_, service);
    }
  }

 private:
  [[noreturn]] static void refuse(const Simulation& simulation, ServiceId service);

  const Simulation& simulation_;
  std::size_t left_;
};

/// Has the events of an instant run in their lanes, side by side. They are taken from the list in
/// their order, as ever; only their services may have run already.
///
/// An event can add, change or remove only events of its own lane. If that touches the present
/// instant, the lane's other events are forgotten, and it is given each as the list comes to it.
class EventDispatcher final : public Dispatcher {
 public:
  EventDispatcher(Simulation& simulation, Runner& own);

  /// For loading only. `lane` is null for the scheduler thread. The events of a service that has
  /// not been added run alone.
  void add(ServiceId service, Lane* lane);
  /// Once the event list has been sealed, or restored.
  void make_room();

  /// Runs the next event, which is due, and those after it up to one that runs alone.
  /// False if the next is such a one, or the tick.
  bool run(EventBudget& budget) {
    if (queue_of(scheduler_.next_due().service) == nullptr) {
      return false;
    }
    run_side_by_side(budget);
    return true;
  }

 private:
  struct Queue : Progress {
    std::span<EarlyEvent> events{};
    std::size_t taken = 0;   ///< From the list.
    std::size_t stride = 0;  ///< How many it is started on at a time.
    EarlyEvent unforeseen{};
  };

  static constexpr std::uint32_t no_queue = 0xFFFF'FFFF;

  Queue* queue_of(ServiceId service) noexcept {
    const auto number =
        index_of(service) < queue_numbers_.size() ? queue_numbers_[index_of(service)] : no_queue;
    return number == no_queue ? nullptr : &queues_[number];
  }

  void run_side_by_side(EventBudget& budget);
  std::size_t fill_queues();
  void start(Queue& queue);
  void run_own_events();
  void take_next();
  void take(Queue& queue);
  void end_turn(Queue& queue);
  void end_jobs_before_own(std::size_t done) override;

  EventScheduler& scheduler_;
  std::vector<Queue> queues_{1};  ///< The first is the scheduler thread's.
  std::vector<std::uint32_t> queue_numbers_;

  /// The events that were due at that time and revision, and the first that has not been dealt.
  std::vector<DueEvent> due_;
  std::pair<SimTime, std::uint64_t> listed_at_{never, 0};
  std::size_t undealt_ = 0;

  std::vector<EarlyEvent> dealt_;  ///< The queues' events, one queue after another.
  std::size_t untaken_ = 0;
  std::size_t taken_ = 0;
  std::uint64_t revision_before_turn_ = 0;
  EventBudget* budget_ = nullptr;
};

}  // namespace orrery

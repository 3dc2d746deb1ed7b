#pragma once

#include <optional>

#include "orrery/core/calendar.hpp"
#include "orrery/core/event_scheduler.hpp"
#include "orrery/sim/hal.hpp"

namespace orrery {

/// What a model may ask of simulation time. It is the same on each thread of the master's process
/// and in a worker's. A request waits for the turn of the step or event that makes it, unless it
/// can be kept for then: see RunAhead.
class Timeline : public Hal {
 public:
  [[nodiscard]] virtual SimTime now() const noexcept = 0;

  /// The wall clock. In the master's process, a replay reads what the run read.
  virtual ZuluTime zulu_time() noexcept { return Calendar::zulu_time(); }

  [[nodiscard]] virtual bool is_in_worker() const noexcept { return false; }

  Attempt<EventId> add(const EventPlan& plan);

  Attempt<EventId> schedule(ServiceId service, Duration cycle_time, Duration delta_time) {
    return add({service, cycle_time, delta_time});
  }

  /// The run completes once the present instant has run.
  void finish();

  /// Removes a pending event if it calls one of the services from `first` to `last`.
  bool remove(EventId event, ServiceId first, ServiceId last);

  /// Changes a pending event, on the same condition.
  Attempt<> change(EventId event, ServiceId first, ServiceId last, const EventChange& change);

  /// While set, a step or an event has failed, and later ones that had begun are running to their
  /// end. Their waits for hardware are cancelled at once.
  void abandon_instant(bool is_abandoned) noexcept { is_abandoned_ = is_abandoned; }

 private:
  WaitOutcome wait_erased(const Wait& wait, ErasedPoll poll, void* context) final;

  virtual Attempt<EventId> add_in_turn(const EventPlan& plan) = 0;
  virtual void finish_in_turn() = 0;
  virtual bool remove_in_turn(EventId event, ServiceId first, ServiceId last) = 0;
  virtual Attempt<> change_in_turn(EventId event, ServiceId first, ServiceId last,
                                   const EventChange& change) = 0;
  virtual WaitOutcome wait_in_turn(const Wait& wait, ErasedPoll poll, void* context) = 0;

  bool is_abandoned_ = false;
};

}  // namespace orrery

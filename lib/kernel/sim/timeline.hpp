#pragma once

#include <optional>

#include "orrery/core/calendar.hpp"
#include "orrery/core/event_scheduler.hpp"
#include "orrery/sim/hal.hpp"

namespace orrery {

/// What a model may ask of simulation time. It is the same in the master's process and in a
/// worker's, where each request is a round trip to the master.
class Timeline : public Hal {
 public:
  [[nodiscard]] virtual SimTime now() const noexcept = 0;

  /// The wall clock. In the master's process, a replay reads what the run read.
  virtual ZuluTime zulu_time() noexcept { return Calendar::zulu_time(); }

  [[nodiscard]] virtual bool is_in_worker() const noexcept { return false; }

  virtual Attempt<EventId> add(const EventPlan& plan) = 0;

  Attempt<EventId> schedule(ServiceId service, Duration cycle_time, Duration delta_time) {
    return add({service, cycle_time, delta_time});
  }

  /// The run completes once the present instant has run.
  virtual void finish() = 0;

  /// Removes a pending event if it calls one of the services from `first` to `last`.
  virtual bool remove(EventId event, ServiceId first, ServiceId last) = 0;

  /// Changes a pending event, on the same condition.
  virtual Attempt<> change(EventId event, ServiceId first, ServiceId last,
                           const EventChange& change) = 0;
};

}  // namespace orrery

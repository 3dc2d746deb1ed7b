#pragma once

#include <optional>
#include <utility>
#include <variant>

#include "orrery/core/event_scheduler.hpp"

namespace orrery {

/// A due event that runs ahead of its turn. One thing that it does to the event list can be
/// answered without the list, and applied later: it adds its successor, or changes or removes
/// itself, to no effect on the present instant.
struct EarlyEvent : DueEvent {
  struct Removal {};
  using Effect = std::variant<std::monostate, EventPlan, EventChange, Removal>;

  // Each is false if the call has to wait for the event's turn instead.
  bool keep(const EventPlan& plan, SimTime now) noexcept;
  bool keep(EventId changed, const EventChange& change, SimTime now) noexcept;
  bool keep_removal(EventId removed) noexcept;

  /// The event has just been taken from the list. False if the list answers otherwise after all.
  [[nodiscard]] bool apply_effect(EventScheduler& scheduler) const;

  Effect effect{};
};

/// Steps and events have one order, which is that of a run on one thread. A job, which is either of
/// them, may begin before the earlier ones have ended, as long as it touches only its own model.
/// Before it touches anything that is shared, it waits for its turn, and then keeps that to its
/// end. So all that is shared changes in that one order, however many threads and workers there
/// are.
class RunAhead {
 public:
  virtual ~RunAhead() = default;

  /// Returns at once unless this thread's job is ahead of its turn.
  static void await_turn() noexcept {
    if (auto* ahead = std::exchange(of_this_thread, nullptr)) [[unlikely]] {
      ahead->wait_for_turn();
    }
  }

  /// This thread's job, if it is an event that is ahead of its turn.
  [[nodiscard]] static EarlyEvent* event() noexcept {
    return of_this_thread != nullptr ? of_this_thread->event_ : nullptr;
  }

 protected:
  /// `event` is null for a step.
  void begin_job(EarlyEvent* event) noexcept {
    event_ = event;
    of_this_thread = this;
  }

  /// Whether the job got to its end without its turn.
  static bool end_job() noexcept { return std::exchange(of_this_thread, nullptr) != nullptr; }

 private:
  virtual void wait_for_turn() noexcept = 0;

  static inline constinit thread_local RunAhead* of_this_thread = nullptr;

  EarlyEvent* event_ = nullptr;
};

}  // namespace orrery

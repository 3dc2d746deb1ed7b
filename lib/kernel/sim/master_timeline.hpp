#pragma once

#include <optional>
#include <set>
#include <string>

#include "orrery/core/fixed_text.hpp"
#include "orrery/core/published.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/sim/tick_source.hpp"
#include "orrery/sim/timeline.hpp"

namespace orrery {

/// The timeline in the master's own process: its event scheduler, and the waits that hold it still.
class MasterTimeline final : public Timeline {
 public:
  /// What goes on around a wait.
  class Host {
   public:
    virtual ~Host() = default;

    /// Called every few milliseconds of a wait. False cancels it.
    virtual bool keep_waiting() noexcept = 0;

    /// A wait has paused simulation time for this long.
    virtual void excuse(Duration waited) noexcept = 0;
  };

  /// `clock` may be null.
  MasterTimeline(Simulation& simulation, Host& host, Clock* clock);

  [[nodiscard]] SimTime now() const noexcept override { return scheduler_.now(); }
  ZuluTime zulu_time() noexcept override;

  [[nodiscard]] bool is_finishing() const noexcept { return is_finishing_; }

  /// An exception has cut the waits short.
  void abandon_waits() noexcept;

  [[nodiscard]] MonotonicTime wall_time() const noexcept;

  // For any thread.

  /// Empty, unless a wait has lasted more than a moment.
  [[nodiscard]] FixedText waiting_on() const noexcept { return waiting_on_.get(); }
  /// The wall time of all the waits that paused simulation time.
  [[nodiscard]] Duration paused() const noexcept { return paused_.get(); }

 private:
  Attempt<EventId> add_in_turn(const EventPlan& plan) override { return scheduler_.add(plan); }
  void finish_in_turn() override { is_finishing_ = true; }
  bool remove_in_turn(EventId event, ServiceId first, ServiceId last) override;
  Attempt<> change_in_turn(EventId event, ServiceId first, ServiceId last,
                           const EventChange& change) override;
  WaitOutcome wait_in_turn(const Wait& wait, ErasedPoll poll, void* context) override;
  WaitOutcome poll_until_over(const Wait& wait, ErasedPoll poll, void* context);
  WaitOutcome await_recorded_answer(const Wait& wait, ErasedPoll poll, void* context);

  EventScheduler& scheduler_;
  Notices& notices_;
  Host& host_;
  Clock* clock_;
  Question outcome_;
  Question zulu_time_;
  /// In a replay: what answered the run, and has turned out not to be there.
  std::set<std::string, std::less<>> absent_;
  bool is_waiting_ = false;
  bool is_finishing_ = false;
  PublishedRecord<FixedText> waiting_on_;
  Published<Duration> paused_;
};

}  // namespace orrery

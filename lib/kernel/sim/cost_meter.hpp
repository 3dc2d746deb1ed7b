#pragma once

#include <optional>
#include <string_view>

#include "orrery/sim/stopwatch.hpp"
#include "orrery/sim/tick_source.hpp"

namespace orrery {

/// Measures where the wall time of a paced run goes, so that an overrun can name its cause.
///
/// Measuring takes at most 2% of a frame. A group of models that causes an overrun is timed one by
/// one from then on. The thread's usage is read after each tick, or after every few if frames are
/// short, and after any instant that is late.
class CostMeter final : public Stopwatch {
 public:
  using Lateness = Histogram<5>;

  /// `steps` are those of the scheduler thread.
  CostMeter(Clock& clock, const StepList& steps, std::span<Cost> costs);

  /// The wall time that one tick may take.
  void set_frame(Duration frame) noexcept;

  void begin_instant(const Release& release) noexcept;
  void begin_tick() noexcept;
  /// Ends a head start: the instant begins when it is due, and its lateness is taken here.
  void await_deadline() noexcept {
    if (is_early_) {
      spin_to_deadline();
    }
  }
  /// The observers have seen it too. `tick` is the last that has run.
  void close_instant(std::int64_t tick, SimTime time) noexcept;

  /// Around a service that is called from outside, between two instants.
  void begin_call() noexcept;
  void end_call(std::string_view name) noexcept;

  /// Charges the time since the last measurement to something that is not a model.
  void charge(std::string_view name) noexcept;

  /// The same, for time that went on waiting for a thread or a worker, where `slowest` stood out.
  /// `was_turn` says that it began no earlier than this wait.
  void charge_lane(std::string_view title, std::optional<Lap> slowest, bool was_turn) noexcept;

  /// Leaves a HAL wait out of the measurement under way.
  void skip(Duration waited) noexcept;

  /// Counts an overrun of the instant that has closed, finds its cause and warns of it.
  void report(const Overrun& overrun, Notices& notices) noexcept;

  /// The sentence of that warning.
  [[nodiscard]] std::string explain(const Overrun& overrun) const;

  // Any thread may read these.
  [[nodiscard]] const Lateness& lateness() const { return lateness_; }
  /// The work of each tick and of the instants after it, less HAL waits; known at the next tick.
  [[nodiscard]] const Lateness& frame_work() const { return frame_work_; }
  /// It rises after the observers of the late instant have run.
  [[nodiscard]] std::uint64_t overruns() const { return trace_.overruns().count(); }
  [[nodiscard]] const FrameTrace& trace() const { return trace_; }

 private:
  /// Without a name, it is the time from being due to beginning.
  struct Suspect : Lap {
    std::int64_t tick = 0;
    bool is_wake_up = false;
    bool is_diagnosed = false;
  };

  /// Counts a lap as work of the present instant.
  void note(const Lap& lap) noexcept override;
  void spin_to_deadline() noexcept;
  void read_usage() noexcept;
  [[nodiscard]] OverrunReport diagnose(Duration excess) const noexcept;

  Duration usage_cost_;
  Duration frame_{};

  std::int64_t ticks_between_usages_ = 1;
  std::int64_t ticks_since_usage_ = 0;
  std::optional<ThreadUsage> usage_;

  TracedInstant instant_;
  Duration work_{};          ///< Of that instant.
  Duration for_lanes_{};     ///< The part of it that was waiting for threads and workers.
  Duration woken_late_{};    ///< How long it had been due, with the thread asleep.
  Duration held_up_{};       ///< The same, with the thread awake and free to begin it.
  Suspect longest_;          ///< In that instant.
  Suspect suspect_;          ///< The longest thing since the thread was last ahead of time.
  TracedSpan longest_call_;  ///< Since the last instant.
  bool is_early_ = false;
  bool tick_has_overrun_ = false;
  OverrunReport last_report_;

  std::optional<Duration> work_since_tick_;

  Lateness lateness_;
  Lateness frame_work_;
  FrameTrace trace_;
};

}  // namespace orrery

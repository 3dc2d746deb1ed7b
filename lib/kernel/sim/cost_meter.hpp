#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "orrery/core/clock.hpp"
#include "orrery/core/histogram.hpp"
#include "orrery/sim/frame_trace.hpp"
#include "orrery/sim/model_list.hpp"
#include "orrery/sim/tick_source.hpp"

namespace orrery {

/// Measures where the wall time of a paced run goes, so that an overrun can name its cause.
///
/// Measuring takes at most 2% of a frame. Where timing each model would take more, they are timed
/// in groups, and one by one only in a window that moves along the list. A group that causes an
/// overrun draws the window to it. The thread's usage is read after each tick, or after every few
/// if frames are short, and after any instant that is late.
class CostMeter {
 public:
  using Lateness = Histogram<5>;
  using Cost = Histogram<2>;

  CostMeter(Clock& clock, const ModelList& models);

  /// The wall time that one tick may take.
  void set_frame(Duration frame) noexcept;

  void begin_instant(const Release& release) noexcept;
  void begin_tick() noexcept;
  void after_model(std::size_t index) noexcept {
    if (open_count_++ == 0) {
      open_first_ = index;
    }
    open_last_ = index;
    // Before the window, the difference wraps around.
    const bool it_or_the_next_is_in_window = index + 1 - window_ <= window_size_;
    if (open_count_ == group_size_ || it_or_the_next_is_in_window) {
      after_models();
    }
  }
  void after_models() noexcept;
  void after_service(std::string_view name) noexcept;
  void end_instant() noexcept;
  /// The observers have seen it too. `tick` is the last that has run.
  void close_instant(std::int64_t tick, SimTime time) noexcept;

  /// Around a service that is called from outside, between two instants.
  void begin_call() noexcept;
  void end_call(std::string_view name) noexcept;

  /// Charges the time since the last measurement to something that is not a model.
  void charge(std::string_view name) noexcept;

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
  [[nodiscard]] const Cost& cost(std::size_t model) const { return costs_[model]; }
  /// It rises after the observers of the late instant have run.
  [[nodiscard]] std::uint64_t overruns() const { return trace_.overruns().count(); }
  [[nodiscard]] const FrameTrace& trace() const { return trace_; }

 private:
  struct Suspect {
    TracedSpan span;  ///< Without a name, it is the time from being due to beginning.
    std::int64_t tick = 0;
    std::size_t first_model = 0;  ///< These two differ if it is a group.
    std::size_t last_model = 0;
    bool is_wake_up = false;
    bool is_diagnosed = false;
  };

  TracedSpan lap(std::string_view name, TracedSpan::Kind kind) noexcept;
  /// Counts a span as work of the present instant.
  void add_work(const TracedSpan& span) noexcept;
  void read_usage() noexcept;
  [[nodiscard]] OverrunReport diagnose(Duration excess) const noexcept;

  Clock& clock_;
  const ModelList& models_;
  Duration lap_cost_;
  Duration usage_cost_;
  MonotonicTime last_lap_;
  Duration waited_{};  ///< In HAL waits, since then.

  Duration frame_{};
  std::size_t service_laps_ = 0;
  std::size_t group_size_ = 1;
  std::size_t window_size_ = 0;
  std::size_t window_ = 0;
  std::size_t ticks_to_hold_window_ = 0;
  std::size_t service_laps_left_ = 0;
  std::string_view unmeasured_;  ///< The services that ran after those laps were used up.

  std::size_t open_count_ = 0;  ///< Models stepped since the last lap.
  std::size_t open_first_ = 0;
  std::size_t open_last_ = 0;

  std::int64_t ticks_between_usages_ = 1;
  std::int64_t ticks_since_usage_ = 0;
  std::optional<ThreadUsage> usage_;

  TracedInstant instant_;
  Duration work_{};          ///< Of that instant.
  Duration woken_late_{};    ///< How long it had been due, with the thread asleep.
  Duration held_up_{};       ///< The same, with the thread awake and free to begin it.
  Suspect longest_;          ///< In that instant.
  Suspect suspect_;          ///< The longest thing since the thread was last ahead of time.
  TracedSpan longest_call_;  ///< Since the last instant.
  bool tick_has_overrun_ = false;
  OverrunReport last_report_;

  std::optional<Duration> work_since_tick_;

  Lateness lateness_;
  Lateness frame_work_;
  std::vector<Cost> costs_;
  FrameTrace trace_;
};

}  // namespace orrery

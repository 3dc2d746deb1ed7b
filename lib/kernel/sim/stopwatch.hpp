#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "orrery/core/clock.hpp"
#include "orrery/core/histogram.hpp"
#include "orrery/sim/frame_trace.hpp"
#include "orrery/sim/step_list.hpp"

namespace orrery {

/// The time between two readings of a Stopwatch, and what it went on.
struct Lap {
  TracedSpan span{};
  std::string_view last_of_group{};             ///< Of several models that were timed together.
  std::optional<std::size_t> first_of_group{};  ///< Its position among the steps that were timed.
};

/// Times the steps and events of one thread, within an allowance. Where timing each model would
/// take more, they are timed in groups, and one by one only in a window that moves along the list.
class Stopwatch {
 public:
  using Cost = Histogram<2>;

  /// Measuring takes at most one part in this many of a frame.
  static constexpr int frame_parts = 50;

  /// `costs` has a place for each model by its index, or is empty.
  Stopwatch(Clock& clock, const StepList& steps, std::span<Cost> costs);
  virtual ~Stopwatch() = default;

  void after_model(std::size_t position) noexcept {
    if (open_count_++ == 0) {
      open_first_ = position;
    }
    open_last_ = position;
    // Before the window, the difference wraps around.
    const bool it_or_the_next_is_in_window = position + 1 - window_ <= window_size_;
    if (open_count_ == group_size_ || it_or_the_next_is_in_window) {
      after_models();
    }
  }
  void after_models() noexcept;
  void after_service(std::string_view name) noexcept;
  void after_services() noexcept;

 protected:
  virtual void note(const Lap& lap) noexcept = 0;

  /// The wall time that measuring one tick may take.
  void allow(Duration allowance) noexcept;
  /// Renews the allowance, and moves the window on.
  void next_tick() noexcept;
  /// If the lap is a group's, draws the window to it.
  void look_into(const Lap& lap) noexcept;

  TracedSpan lap(std::string_view name, TracedSpan::Kind kind) noexcept;

  [[nodiscard]] Clock& clock() const noexcept { return clock_; }
  [[nodiscard]] Duration lap_cost() const noexcept { return lap_cost_; }
  [[nodiscard]] MonotonicTime last_lap() const noexcept { return last_lap_; }
  void begin_lap(MonotonicTime time) noexcept {
    last_lap_ = time;
    waited_ = {};
  }
  /// Leaves a wait out of the cost of the lap that is under way.
  void leave_out(Duration waited) noexcept { waited_ += waited; }

 private:
  Clock& clock_;
  const StepList& steps_;
  std::span<Cost> costs_;
  Duration lap_cost_;
  MonotonicTime last_lap_;
  Duration waited_{};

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
};

/// The stopwatch of a thread or a worker. It keeps only what could explain an overrun.
class LaneStopwatch final : public Stopwatch {
 public:
  using Stopwatch::Stopwatch;

  void set_frame(Duration frame) noexcept;

  /// The lane has been given work.
  void start() noexcept;

  /// The longest lap since the last call, if it took half a frame.
  std::optional<Lap> take_slowest() noexcept;

 private:
  void note(const Lap& lap) noexcept override;

  Duration frame_{};
  std::optional<Lap> slowest_;
};

/// The least that `read` was seen to take.
template <class Read>
Duration measure_cost(Clock& clock, int reads, Read read) {
  auto least = Duration::max();
  for (int round = 0; round < 8; ++round) {
    const auto began = clock.now();
    for (int done = 0; done < reads; ++done) {
      read();
    }
    least = std::min(least, (clock.now() - began) / reads);
  }
  return std::max(least, Duration(1));
}

}  // namespace orrery

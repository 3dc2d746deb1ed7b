#include "orrery/sim/stopwatch.hpp"

#include <algorithm>

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view several_events = "(several events)";

/// A slow model may misbehave only now and then, so the window waits for it a while.
constexpr std::size_t ticks_on_a_suspect = 10'000;

}  // namespace

// Keeping a measurement costs about as much again as taking it.
Stopwatch::Stopwatch(Clock& clock, const StepList& steps, std::span<Cost> costs)
    : clock_(clock),
      steps_(steps),
      costs_(costs),
      lap_cost_(2 * measure_cost(clock, 32, [&] { clock.now(); })) {}

// Services get a quarter of the laps. If the rest do not cover every model, half go to the groups
// and half to the window.
void Stopwatch::allow(Duration allowance) noexcept {
  const auto laps = std::max<std::size_t>(std::max(allowance, 0ns) / lap_cost_, 4);
  service_laps_ = laps / 4;
  const auto model_laps = laps - service_laps_;
  window_size_ = steps_.size() <= model_laps ? steps_.size() : model_laps / 2;
  group_size_ = window_size_ == 0 ? 1 : (steps_.size() + window_size_ - 1) / window_size_;
  window_ = 0;
}

void Stopwatch::next_tick() noexcept {
  service_laps_left_ = service_laps_;
  if (ticks_to_hold_window_ > 0) {
    --ticks_to_hold_window_;
  } else {
    window_ = window_ + window_size_ < steps_.size() ? window_ + window_size_ : 0;
  }
}

void Stopwatch::look_into(const Lap& lap) noexcept {
  if (lap.first_of_group) {
    window_ = *lap.first_of_group;
    ticks_to_hold_window_ = ticks_on_a_suspect;
  }
}

void Stopwatch::after_models() noexcept {
  if (open_count_ == 0) {
    return;
  }
  Lap models{lap(steps_.id(open_first_), TracedSpan::Kind::model)};
  models.span.companions = static_cast<std::uint32_t>(std::exchange(open_count_, 0) - 1);
  if (models.span.companions > 0) {
    models.last_of_group = steps_.id(open_last_);
    models.first_of_group = open_first_;
  } else if (!costs_.empty()) {
    costs_[steps_.index(open_first_)].record(models.span.cost);
  }
  note(models);
}

void Stopwatch::after_service(std::string_view name) noexcept {
  if (service_laps_left_ > 0) {
    --service_laps_left_;
    note({lap(name, TracedSpan::Kind::service)});
  } else {
    unmeasured_ = unmeasured_.empty() ? name : several_events;
  }
}

void Stopwatch::after_services() noexcept {
  if (!unmeasured_.empty()) {
    note({lap(std::exchange(unmeasured_, {}), TracedSpan::Kind::service)});
  }
}

TracedSpan Stopwatch::lap(std::string_view name, TracedSpan::Kind kind) noexcept {
  const auto began = std::exchange(last_lap_, clock_.now());
  const auto length = last_lap_ - began;
  return {name, began, length, std::max(length - std::exchange(waited_, 0ns), 0ns), kind};
}

void LaneStopwatch::set_frame(Duration frame) noexcept {
  frame_ = frame;
  allow(frame / frame_parts);
}

void LaneStopwatch::start() noexcept {
  next_tick();
  begin_lap(clock().now());
}

std::optional<Lap> LaneStopwatch::take_slowest() noexcept {
  if (slowest_) {
    look_into(*slowest_);
    slowest_->first_of_group.reset();  // It means nothing to another stopwatch.
  }
  return std::exchange(slowest_, std::nullopt);
}

void LaneStopwatch::note(const Lap& lap) noexcept {
  if (lap.span.cost >= (slowest_ ? slowest_->span.cost : frame_ / 2)) {
    slowest_ = lap;
  }
}

}  // namespace orrery

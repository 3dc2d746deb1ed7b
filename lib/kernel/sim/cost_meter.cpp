#include "orrery/sim/cost_meter.hpp"

#include <algorithm>

namespace orrery {
namespace {

using namespace std::chrono_literals;
using SpanKind = TracedSpan::Kind;

constexpr std::string_view several_events = "(several events)";
constexpr std::string_view link_exchange = "(links)";
constexpr std::string_view before_models = "(buses and faults)";
constexpr std::string_view tick_observers = "(recording and subscriptions)";
constexpr std::string_view hal_wait = "HAL wait";

/// A slow model may misbehave only now and then, so the window waits for it a while.
constexpr std::size_t ticks_on_a_suspect = 10'000;

/// What every tick takes, besides those for models and services.
constexpr int fixed_laps = 4;

/// Minor faults are worth a mention if, at this much each, they could be the whole of a delay.
constexpr Duration dearest_minor_fault = 20us;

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
  return std::max(least, 1ns);
}

ThreadUsage used_between(const ThreadUsage& before, const ThreadUsage& after) {
  return {.cpu_time = after.cpu_time - before.cpu_time,
          .minor_faults = after.minor_faults - before.minor_faults,
          .major_faults = after.major_faults - before.major_faults,
          .blocks = std::max<std::int64_t>(after.blocks - before.blocks, 0),
          .preemptions = after.preemptions - before.preemptions};
}

}  // namespace

// Keeping a measurement costs about as much again as taking it.
CostMeter::CostMeter(Clock& clock, const ModelList& models)
    : clock_(clock),
      models_(models),
      lap_cost_(2 * measure_cost(clock, 32, [&] { clock.now(); })),
      usage_cost_(measure_cost(clock, 2, [&] { clock.usage(); })),
      costs_(models.size()),
      trace_(models.size()) {}

void CostMeter::set_frame(Duration frame) noexcept {
  frame_ = frame;
  // Reading the usage gets up to a quarter of the allowance, and services a quarter of the laps. If
  // the rest do not cover every model, half go to the groups and half to the window.
  const auto allowance = frame / 50;
  ticks_between_usages_ = 1 + usage_cost_ / std::max(allowance / 4, 1ns);
  const auto for_laps = allowance - usage_cost_ / ticks_between_usages_ - fixed_laps * lap_cost_;
  const auto laps = std::max<std::size_t>(std::max(for_laps, 0ns) / lap_cost_, 4);
  service_laps_ = laps / 4;
  const auto model_laps = laps - service_laps_;
  window_size_ = models_.size() <= model_laps ? models_.size() : model_laps / 2;
  group_size_ = window_size_ == 0 ? 1 : (models_.size() + window_size_ - 1) / window_size_;
  window_ = 0;
}

void CostMeter::begin_instant(const Release& release) noexcept {
  const auto began = release.due + release.lateness;
  const auto idle_while_due = std::clamp(began - last_lap_, 0ns, release.lateness);
  const auto call = std::exchange(longest_call_, {});
  const bool is_wake_up = release.waited && 2 * release.wake_up_delay >= release.lateness;
  lateness_.record(release.lateness);
  instant_ = {.due = release.due, .began = began, .wake_up_delay = release.wake_up_delay};
  work_ = 0ns;
  woken_late_ = is_wake_up ? idle_while_due : 0ns;
  held_up_ = idle_while_due - woken_late_;
  if (release.waited || release.resumes) {
    suspect_ = {};
  }
  if (idle_while_due < release.lateness && 2 * call.cost >= release.lateness) {
    longest_ = {call};
    suspect_ = {};
  } else {
    longest_ = {.span = {.cost = idle_while_due}, .is_wake_up = is_wake_up};
  }
  if (release.resumes) {
    usage_ = clock_.usage();
  }
  last_lap_ = began;
  add_work(lap(link_exchange, SpanKind::other));
}

void CostMeter::begin_tick() noexcept {
  charge(before_models);
  instant_.is_tick = 1;
  if (const auto work = std::exchange(work_since_tick_, 0ns)) {
    frame_work_.record(*work);
  }
  ++ticks_since_usage_;
  tick_has_overrun_ = false;
  service_laps_left_ = service_laps_;
  if (ticks_to_hold_window_ > 0) {
    --ticks_to_hold_window_;
  } else {
    window_ = window_ + window_size_ < models_.size() ? window_ + window_size_ : 0;
  }
}

void CostMeter::after_models() noexcept {
  if (open_count_ == 0) {
    return;
  }
  auto span = lap(models_[open_first_].model_id(), SpanKind::model);
  span.companions = static_cast<std::uint32_t>(std::exchange(open_count_, 0) - 1);
  if (span.companions == 0) {
    costs_[open_first_].record(span.cost);
  }
  add_work(span);
  if (longest_.span.name.data() == span.name.data()) {
    longest_.first_model = open_first_;
    longest_.last_model = open_last_;
  }
}

void CostMeter::after_service(std::string_view name) noexcept {
  if (service_laps_left_ > 0) {
    --service_laps_left_;
    add_work(lap(name, SpanKind::service));
  } else {
    unmeasured_ = unmeasured_.empty() ? name : several_events;
  }
}

void CostMeter::end_instant() noexcept {
  if (!unmeasured_.empty()) {
    add_work(lap(std::exchange(unmeasured_, {}), SpanKind::service));
  }
}

void CostMeter::close_instant(std::int64_t tick, SimTime time) noexcept {
  if (instant_.is_tick != 0) {
    charge(tick_observers);
  }
  if (work_since_tick_) {
    *work_since_tick_ += work_;
  }
  instant_.tick = tick;
  instant_.time = time;
  instant_.ended = last_lap_;
  if (ticks_since_usage_ >= ticks_between_usages_ ||
      (instant_.ended - instant_.due > frame_ && !tick_has_overrun_)) {
    read_usage();
  }
  trace_.add(instant_);
  // Whatever fills a frame by itself is the cause of this overrun, whatever caused the last.
  if (longest_.span.cost >= suspect_.span.cost || work_ + held_up_ > frame_) {
    suspect_ = longest_;
    suspect_.tick = tick;
  }
}

void CostMeter::begin_call() noexcept {
  last_lap_ = clock_.now();
  waited_ = 0ns;
}

void CostMeter::end_call(std::string_view name) noexcept {
  const auto span = lap(name, SpanKind::service);
  trace_.add(span);
  if (span.cost > longest_call_.cost) {
    longest_call_ = span;
  }
}

void CostMeter::charge(std::string_view name) noexcept {
  add_work(lap(name, SpanKind::other));
}

void CostMeter::skip(Duration waited) noexcept {
  waited_ += waited;
  trace_.add(TracedSpan{hal_wait, clock_.now() - waited, waited, waited, SpanKind::wait});
}

void CostMeter::report(const Overrun& overrun, Notices& notices) noexcept {
  if (std::exchange(tick_has_overrun_, true)) {
    return;
  }
  // A backlog has the cause that began it.
  if (!std::exchange(suspect_.is_diagnosed, true)) {
    last_report_ = diagnose(overrun.excess);
  }
  last_report_.tick = instant_.tick;
  last_report_.time = instant_.time;
  last_report_.excess = overrun.excess;
  last_report_.warn(notices);
  trace_.add(last_report_);
  if (suspect_.span.companions > 0 && suspect_.span.cost >= frame_ / 2) {
    window_ = suspect_.first_model;
    ticks_to_hold_window_ = ticks_on_a_suspect;
  }
}

std::string CostMeter::explain(const Overrun& /*overrun*/) const {
  return last_report_.sentence();
}

TracedSpan CostMeter::lap(std::string_view name, SpanKind kind) noexcept {
  const auto began = std::exchange(last_lap_, clock_.now());
  const auto length = last_lap_ - began;
  return {name, began, length, std::max(length - std::exchange(waited_, 0ns), 0ns), kind};
}

void CostMeter::add_work(const TracedSpan& span) noexcept {
  trace_.add(span);
  work_ += span.cost;
  if (span.cost >= longest_.span.cost) {
    longest_ = {span};
  }
}

void CostMeter::read_usage() noexcept {
  ticks_since_usage_ = 0;
  const auto before = std::exchange(usage_, clock_.usage());
  if (before && usage_) {
    instant_.used = used_between(*before, *usage_);
    instant_.has_usage = 1;
  }
}

OverrunReport CostMeter::diagnose(Duration excess) const noexcept {
  using enum OverrunReport::Cause;
  const auto& span = suspect_.span;
  const bool has_usage = instant_.has_usage != 0 && suspect_.tick == instant_.tick;
  const auto used = has_usage ? instant_.used : ThreadUsage{};
  const bool stands_out = span.cost >= frame_ / 2;
  const bool is_work = !span.name.empty();
  OverrunReport report{.origin = suspect_.tick,
                       .suspect = span.name,
                       .cost = span.cost,
                       .usual = is_work ? trace_.usual_cost(span) : 0ns};
  if (span.companions > 0) {
    report.last_of_group = models_[suspect_.last_model].model_id();
  }
  const auto because = [&](OverrunReport::Cause cause, std::int64_t count = 0) {
    report.cause = cause;
    report.count = count;
    return report;
  };
  if (stands_out && suspect_.is_wake_up) {
    return because(late_wake_up);
  }
  // A lesser delay is still the cause if it made the difference, and the work was as ever.
  if (woken_late_ >= std::max({excess, frame_ / 4, span.cost - report.usual})) {
    report.cost = woken_late_;
    return because(late_wake_up);
  }

  // The processor time includes the spin before the instant, so the absence is never overstated.
  // It is to blame only if the frame would have been on time without it.
  if (has_usage) {
    report.absence = std::max(work_ + held_up_ - used.cpu_time, 0ns);
  }
  const bool was_absent = report.absence >= excess;
  if (was_absent && used.blocks == 0 && used.major_faults == 0) {
    return because(used.preemptions > 0 ? preempted : stolen, used.preemptions);
  }
  if (!stands_out) {
    return because(overload);
  }
  if (!is_work) {
    return because(unknown);
  }
  if (used.major_faults > 0 || used.minor_faults * dearest_minor_fault >= span.cost) {
    return because(page_faults, used.major_faults + used.minor_faults);
  }
  return was_absent ? because(blocked, used.blocks) : because(slow);
}

}  // namespace orrery

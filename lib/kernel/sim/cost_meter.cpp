#include "orrery/sim/cost_meter.hpp"

#include <algorithm>

namespace orrery {
namespace {

using namespace std::chrono_literals;
using SpanKind = TracedSpan::Kind;

constexpr std::string_view link_exchange = "(links)";
constexpr std::string_view before_models = "(buses and faults)";
constexpr std::string_view tick_observers = "(recording and subscriptions)";
constexpr std::string_view hal_wait = "HAL wait";

/// What every tick takes, besides those for models and services.
constexpr int fixed_laps = 4;

/// Minor faults are worth a mention if, at this much each, they could be the whole of a delay.
constexpr Duration dearest_minor_fault = 20us;

ThreadUsage used_between(const ThreadUsage& before, const ThreadUsage& after) {
  return {.cpu_time = after.cpu_time - before.cpu_time,
          .minor_faults = after.minor_faults - before.minor_faults,
          .major_faults = after.major_faults - before.major_faults,
          .blocks = std::max<std::int64_t>(after.blocks - before.blocks, 0),
          .preemptions = after.preemptions - before.preemptions};
}

}  // namespace

CostMeter::CostMeter(Clock& clock, const StepList& steps, std::span<Cost> costs)
    : Stopwatch(clock, steps, costs),
      usage_cost_(measure_cost(clock, 2, [&] { clock.usage(); })),
      trace_(costs.size()) {}

// Reading the usage gets up to a quarter of the allowance.
void CostMeter::set_frame(Duration frame) noexcept {
  frame_ = frame;
  const auto allowance = frame / frame_parts;
  ticks_between_usages_ = 1 + usage_cost_ / std::max(allowance / 4, 1ns);
  allow(allowance - usage_cost_ / ticks_between_usages_ - fixed_laps * lap_cost());
}

void CostMeter::begin_instant(const Release& release) noexcept {
  const auto began = release.due + release.lateness;
  const auto lateness = std::max(release.lateness, 0ns);
  const auto idle_while_due = std::clamp(began - last_lap(), 0ns, lateness);
  const auto call = std::exchange(longest_call_, {});
  const bool is_wake_up = release.waited && 2 * release.wake_up_delay >= lateness;
  is_early_ = release.lateness < 0ns;
  instant_ = {.due = release.due, .began = began, .wake_up_delay = release.wake_up_delay};
  work_ = for_lanes_ = 0ns;
  woken_late_ = is_wake_up ? idle_while_due : 0ns;
  held_up_ = idle_while_due - woken_late_;
  if (release.waited || release.resumes) {
    suspect_ = {};
  }
  if (idle_while_due < lateness && 2 * call.cost >= lateness) {
    longest_ = {{call}};
    suspect_ = {};
  } else {
    longest_ = {{.span = {.cost = idle_while_due}}};
    longest_.is_wake_up = is_wake_up;
  }
  if (release.resumes) {
    usage_ = clock().usage();
  }
  begin_lap(began);
  charge(link_exchange);
}

void CostMeter::spin_to_deadline() noexcept {
  is_early_ = false;
  const auto ready = std::max(last_lap(), instant_.due);
  instant_.began = clock().spin_until(instant_.due);
  held_up_ = instant_.began - ready;
  if (held_up_ > longest_.span.cost) {
    longest_ = {{.span = {.cost = held_up_}}};
  }
  begin_lap(instant_.began);
}

void CostMeter::begin_tick() noexcept {
  charge(before_models);
  instant_.is_tick = 1;
  if (const auto work = std::exchange(work_since_tick_, 0ns)) {
    frame_work_.record(*work);
  }
  ++ticks_since_usage_;
  tick_has_overrun_ = false;
  next_tick();
}

void CostMeter::close_instant(std::int64_t tick, SimTime time) noexcept {
  if (instant_.is_tick != 0) {
    charge(tick_observers);
  }
  if (work_since_tick_) {
    *work_since_tick_ += work_;
  }
  lateness_.record(instant_.began - instant_.due);
  instant_.tick = tick;
  instant_.time = time;
  instant_.ended = last_lap();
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
  begin_lap(clock().now());
}

void CostMeter::end_call(std::string_view name) noexcept {
  const auto span = lap(name, SpanKind::service);
  trace_.add(span);
  if (span.cost > longest_call_.cost) {
    longest_call_ = span;
  }
}

void CostMeter::charge(std::string_view name) noexcept {
  note({lap(name, SpanKind::other)});
}

// The lane may have been slow while this thread was busy too, so its lap can outlast the wait.
void CostMeter::charge_lane(std::string_view title, std::optional<Lap> slowest,
                            bool was_turn) noexcept {
  const auto longest_before = longest_.span.cost;
  const auto wait = lap(title, SpanKind::other);
  note({wait});
  for_lanes_ += wait.cost;
  if (slowest && was_turn) {  // Only this thread's laps leave out a HAL wait.
    slowest->span.cost = std::min(slowest->span.cost, wait.cost);
  }
  if (slowest && slowest->span.cost >= std::max(longest_before, wait.cost / 2)) {
    longest_ = {*slowest};
  }
}

void CostMeter::skip(Duration waited) noexcept {
  leave_out(waited);
  trace_.add(TracedSpan{hal_wait, clock().now() - waited, waited, waited, SpanKind::wait});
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
  if (suspect_.span.cost >= frame_ / 2) {
    look_into(suspect_);
  }
}

std::string CostMeter::explain(const Overrun& /*overrun*/) const {
  return last_report_.sentence();
}

void CostMeter::note(const Lap& lap) noexcept {
  trace_.add(lap.span);
  work_ += lap.span.cost;
  if (lap.span.cost >= longest_.span.cost) {
    longest_ = {lap};
  }
}

void CostMeter::read_usage() noexcept {
  ticks_since_usage_ = 0;
  const auto before = std::exchange(usage_, clock().usage());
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
                       .last_of_group = suspect_.last_of_group,
                       .cost = span.cost,
                       .usual = is_work ? trace_.usual_cost(span) : 0ns};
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
    report.absence = std::max(work_ - for_lanes_ + held_up_ - used.cpu_time, 0ns);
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

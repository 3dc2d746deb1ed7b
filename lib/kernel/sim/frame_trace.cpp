#include "orrery/sim/frame_trace.hpp"

#include <algorithm>
#include <array>

namespace orrery {
namespace {

/// Enough for the frames before an overrun, unless they are full of events. The memory is locked.
std::size_t recent_spans_for(std::size_t models) {
  return std::clamp<std::size_t>((FrameTrace::ticks_before + 2) * (models + 16), 2048, 65536);
}

}  // namespace

FrameTrace::FrameTrace(std::size_t models)
    : recent_{History<TracedInstant>(512), History<TracedSpan>(recent_spans_for(models))},
      kept_{History<TracedInstant>(2048),
            History<TracedSpan>(std::max<std::size_t>(2 * recent_spans_for(models), 16384))} {}

void FrameTrace::add(TracedInstant instant) noexcept {
  instant.first_span = next_span_;
  instant.end_span = next_span_ = recent_.spans.count();
  recent_.instants.push(instant);
  if (instant.tick <= keep_until_) {
    keep_from(recent_.instants.count() - 1);
  }
}

void FrameTrace::add(const OverrunReport& overrun) noexcept {
  const auto previous = overruns_.at(overruns_.count() - 1);
  overruns_.push(overrun);
  // The frames of a long backlog say nothing new, and would push out those of its cause.
  if (previous && previous->origin == overrun.origin) {
    return;
  }
  auto first = recent_.instants.count();
  for (; first > next_to_keep_; --first) {
    const auto earlier = recent_.instants.at(first - 1);
    if (!earlier || earlier->tick < overrun.tick - ticks_before) {
      break;
    }
  }
  keep_from(first);
  keep_until_ = overrun.tick + ticks_after;
}

void FrameTrace::keep_from(std::uint64_t first) noexcept {
  next_to_keep_ = recent_.instants.count();
  for (auto number = first; number < next_to_keep_; ++number) {
    auto instant = recent_.instants.at(number).value_or(TracedInstant{});
    const auto first_kept = kept_.spans.count();
    for (auto span = std::max(instant.first_span, recent_.spans.oldest()); span < instant.end_span;
         ++span) {
      kept_.spans.push(recent_.spans.at(span).value_or(TracedSpan{}));
    }
    instant.first_span = first_kept;
    instant.end_span = kept_.spans.count();
    kept_.instants.push(instant);
  }
}

Duration FrameTrace::usual_cost(const TracedSpan& span) const noexcept {
  constexpr std::size_t fewest = 3;
  std::array<Duration, 7> costs{};
  std::size_t found = 0;
  const auto& spans = recent_.spans;
  for (auto number = spans.count(); number > spans.oldest() && found < costs.size(); --number) {
    const auto other = spans.at(number - 1);
    if (other && other->name.data() == span.name.data() && other->companions == span.companions &&
        other->began < span.began) {
      costs[found++] = other->cost;
    }
  }
  if (found < fewest) {
    return {};
  }
  std::ranges::sort(costs, std::greater());  // The unused places are zero, and go last.
  return costs[found / 2];
}

}  // namespace orrery

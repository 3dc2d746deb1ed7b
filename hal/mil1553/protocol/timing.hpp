#pragma once

#include "orrery/mil1553/card.hpp"

// How long messages take.
namespace orrery::mil1553 {

/// How long the bus is silent for a response time, time-out or gap. These run from the middle of
/// a parity bit, 0.5 us before its word ends, to the middle of a sync, 1.5 us after its word
/// begins.
constexpr Duration silence_of(Duration interval) {
  return interval - std::chrono::microseconds(2);
}

/// From the start of its first word to the end of its last, if all goes well. The next message
/// can begin `silence_of(timing.gap)` later.
Duration duration_of(const Transfer& transfer, const Timing& timing) noexcept;

/// The same if every answer takes up to the time-out and every retry is used.
Duration worst_duration_of(const Transfer& transfer, const Timing& timing) noexcept;

/// Of a recorded message: up to its `end` if it has one, else by its words and response times.
Duration duration_of(const Message& message) noexcept;

}  // namespace orrery::mil1553

#pragma once

#include <cstdint>
#include <string_view>

#include "orrery/core/clock.hpp"
#include "orrery/core/history.hpp"
#include "orrery/sim/overrun_report.hpp"

namespace orrery {

/// One thing that the scheduler thread did.
struct TracedSpan {
  enum class Kind : std::uint32_t { model, service, other, wait };

  std::string_view name{};  ///< It lasts as long as the run.
  MonotonicTime began{};
  Duration length{};
  Duration cost{};  ///< The length, less the HAL waits inside it.
  Kind kind = Kind::other;
  std::uint32_t companions = 0;  ///< How many models after the named one were timed with it.
};

/// One instant, on the wall clock.
struct TracedInstant {
  std::int64_t tick = 0;  ///< The last that had run by its end.
  SimTime time{};
  MonotonicTime due{};
  MonotonicTime began{};
  MonotonicTime ended{};
  Duration wake_up_delay{};
  ThreadUsage used{};  ///< Since the last instant that has any.
  std::uint32_t has_usage = 0;
  std::uint32_t is_tick = 0;
  /// Its spans, by their numbers. They include those between the instant before and it.
  std::uint64_t first_span = 0;
  std::uint64_t end_span = 0;
};

/// The last frames of a paced run, its overruns, and the frames around those. The scheduler thread
/// writes it, and any thread may read it without disturbing that one.
class FrameTrace {
 public:
  static constexpr std::int64_t ticks_before = 8;
  static constexpr std::int64_t ticks_after = 4;

  struct Reel {
    History<TracedInstant> instants;
    History<TracedSpan> spans;
  };

  explicit FrameTrace(std::size_t models);

  void add(const TracedSpan& span) noexcept { recent_.spans.push(span); }
  /// The spans that were added since the last instant become this one's.
  void add(TracedInstant instant) noexcept;
  void add(const OverrunReport& overrun) noexcept;

  /// The median cost of the last few spans that are like `span` and older. Zero if there are few.
  [[nodiscard]] Duration usual_cost(const TracedSpan& span) const noexcept;

  [[nodiscard]] const Reel& recent() const noexcept { return recent_; }
  /// Only the frames around overruns, which therefore last much longer.
  [[nodiscard]] const Reel& kept() const noexcept { return kept_; }
  [[nodiscard]] const History<OverrunReport>& overruns() const noexcept { return overruns_; }

 private:
  void keep_from(std::uint64_t first) noexcept;

  Reel recent_;
  Reel kept_;
  History<OverrunReport> overruns_{1024};
  std::uint64_t next_span_ = 0;
  std::uint64_t next_to_keep_ = 0;
  std::int64_t keep_until_ = -1;  ///< A tick.
};

}  // namespace orrery

#include "orrery/methods/trace_json.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

Json overrun_json(const OverrunRecord& overrun) {
  return {{"tick", exact_json(overrun.tick)},
          {"time", format_seconds(overrun.time)},
          {"late_ns", exact_json(overrun.excess.count())},
          {"cause", overrun.cause},
          {"name", overrun.subject},
          {"message", overrun.sentence}};
}

/// Perfetto multiplies by 1000 and truncates. From the nearest double it would often get one
/// nanosecond too few, and then find that a slice overlaps its neighbour.
double in_microseconds(Duration duration) {
  const auto nanoseconds = static_cast<double>(duration.count());
  const auto nearest = nanoseconds / 1000;
  return nearest * 1000 < nanoseconds ? std::nextafter(nearest, HUGE_VAL) : nearest;
}

/// The format demands that the slices of a thread nest. Those of the scheduler do. Deadlines in a
/// backlog would not, so they are marks on a row of their own.
class TraceEvents {
 public:
  explicit TraceEvents(MonotonicTime origin) : origin_(origin) {
    name_row("process_name", scheduler_row, "Orrery");
    name_row("thread_name", scheduler_row, "scheduler");
    name_row("thread_name", deadline_row, "deadlines and overruns");
  }

  void add(const InstantRecord& record) {
    const auto& instant = record.instant;
    const auto name = instant.is_tick != 0
                          ? fmt::format("tick {}", instant.tick)
                          : fmt::format("events at {} s", format_seconds(instant.time));
    mark(name + " is due", instant.due);
    slice(name, "instant", instant.began,
          instant.ended - instant.began)["args"] = {{"time", format_seconds(instant.time)}};
    count("delay (us)", instant.began,
          {{"lateness", in_microseconds(instant.began - instant.due)},
           {"wake-up", in_microseconds(instant.wake_up_delay)}});
    if (const auto& used = instant.used; instant.has_usage != 0) {
      count("processor (us)", instant.began, {{"time", in_microseconds(used.cpu_time)}});
      count("page faults", instant.began,
            {{"minor", used.minor_faults}, {"major", used.major_faults}});
      count("context switches", instant.began,
            {{"blocked", used.blocks}, {"preempted", used.preemptions}});
    }
    // A wait is noted before the step that it is a part of, and has to follow it here.
    auto spans = record.spans;
    std::ranges::stable_sort(
        spans, {}, [](const SpanRecord& span) { return std::pair(span.began, -span.length); });
    for (const auto& span : spans) {
      const auto others = span.companions > 0 ? fmt::format(" and {} more", span.companions) : "";
      if (span.length > Duration::zero()) {
        slice(span.name + others, span.kind, span.began, span.length);
      }
    }
  }

  void mark(const std::string& name, MonotonicTime when) {
    event("i", name, deadline_row, when)["s"] = "t";
  }

  Json take() { return std::move(events_); }

 private:
  static constexpr int scheduler_row = 1;
  static constexpr int deadline_row = 2;

  Json& event(std::string_view phase, const std::string& name, int row, MonotonicTime when) {
    return events_.emplace_back(Json{{"ph", phase},
                                     {"name", name},
                                     {"pid", 1},
                                     {"tid", row},
                                     {"ts", in_microseconds(when - origin_)}});
  }

  void name_row(const std::string& what, int row, std::string_view name) {
    event("M", what, row, origin_)["args"] = {{"name", name}};
  }

  Json& slice(const std::string& name, const std::string& kind, MonotonicTime began,
              Duration length) {
    auto& json = event("X", name, scheduler_row, began);
    json["cat"] = kind;
    json["dur"] = in_microseconds(length);
    return json;
  }

  void count(const std::string& name, MonotonicTime when, Json series) {
    event("C", name, scheduler_row, when)["args"] = std::move(series);
  }

  MonotonicTime origin_;
  Json events_ = Json::array();
};

}  // namespace

Result<std::int64_t> parse_tick(std::string_view text) {
  if (const auto tick = parse_integer(text); tick && *tick >= 0) {
    return *tick;
  }
  return failure("a tick is a whole number of 0 or more, not " + quoted(text));
}

Json overruns_json(const OverrunList& list) {
  auto overruns = Json::array();
  for (const auto& [overrun, backlog] : list.entries) {
    overruns.emplace_back(overrun_json(overrun))["backlog"] = backlog;
  }
  return {{"count", list.count}, {"overruns", std::move(overruns)}};
}

Json perfetto_json(const Trace& trace) {
  const auto& first = trace.instants.front();
  auto origin = first.instant.due;
  for (const auto& span : first.spans) {
    origin = std::min(origin, span.began);
  }
  TraceEvents events(origin);
  auto overrun = trace.overruns.begin();
  for (const auto& record : trace.instants) {
    events.add(record);
    for (; overrun != trace.overruns.end() && overrun->time <= record.instant.time; ++overrun) {
      if (overrun->time == record.instant.time) {
        events.mark(overrun->sentence, record.instant.ended);
      }
    }
  }
  return {{"traceEvents", events.take()},
          {"displayTimeUnit", "ns"},
          {"otherData",
           {{"first_tick", exact_json(first.instant.tick)},
            {"last_tick", exact_json(trace.instants.back().instant.tick)},
            {"overrun", trace.subject ? overrun_json(*trace.subject) : Json()},
            {"monotonic_origin_ns", exact_json(origin.time_since_epoch().count())}}}};
}

}  // namespace orrery

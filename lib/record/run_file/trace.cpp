#include "orrery/run_file/trace.hpp"

#include <array>

#include <fmt/core.h>

#include "orrery/core/bytes.hpp"
#include "orrery/core/handle.hpp"

namespace orrery {
namespace {

/// In the order of TracedSpan::Kind.
constexpr std::array<std::string_view, 4> span_kind_names{"model", "service", "other", "wait"};

constexpr std::uint8_t is_tick_flag = 1;
constexpr std::uint8_t has_usage_flag = 2;

void put_nanoseconds(std::string& bytes, Duration duration) {
  append_number<std::int64_t>(bytes, duration.count());
}

Duration take_nanoseconds(ByteReader<>& fields) {
  return Duration(fields.take<std::int64_t>());
}

OverrunRecord take_overrun(ByteReader<>& fields) {
  return {.tick = fields.take<std::int64_t>(),
          .time = SimTime(take_nanoseconds(fields)),
          .excess = take_nanoseconds(fields),
          .origin = fields.take<std::int64_t>(),
          .cause = std::string(fields.take_text()),
          .subject = std::string(fields.take_text()),
          .sentence = std::string(fields.take_text())};
}

InstantRecord take_instant(ByteReader<>& fields) {
  InstantRecord record{
      {.tick = fields.take<std::int64_t>(),
       .time = SimTime(take_nanoseconds(fields)),
       .due = MonotonicTime(take_nanoseconds(fields)),
       .began = MonotonicTime(take_nanoseconds(fields)),
       .ended = MonotonicTime(take_nanoseconds(fields)),
       .wake_up_delay = take_nanoseconds(fields),
       .used = {take_nanoseconds(fields), fields.take<std::int64_t>(), fields.take<std::int64_t>(),
                fields.take<std::int64_t>(), fields.take<std::int64_t>()}}};
  const auto flags = fields.take<std::uint8_t>();
  record.instant.is_tick = (flags & is_tick_flag) != 0 ? 1 : 0;
  record.instant.has_usage = (flags & has_usage_flag) != 0 ? 1 : 0;
  for (auto left = fields.take<std::uint32_t>(); left > 0 && !fields.failed(); --left) {
    record.spans.push_back({std::string(fields.take_text()), std::string(fields.take_text()),
                            MonotonicTime(take_nanoseconds(fields)), take_nanoseconds(fields),
                            fields.take<std::uint32_t>()});
  }
  return record;
}

/// Shows `read` the next block until it has taken all of it. False if there is none.
template <class Read>
Result<bool> read_next_block(BlockCursor& blocks, Read read) {
  return blocks.next().and_then([&](const std::optional<Block>& block) -> Result<bool> {
    if (!block) {
      return false;
    }
    ByteReader fields(block->data);
    while (!fields.is_at_end()) {
      read(fields);
    }
    if (fields.failed()) {
      return failure(blocks.reader().damage(fmt::format(
          "the {} at {} s are cut short", block->stream, format_seconds(block->first_time))));
    }
    return true;
  });
}

// A run and its file are each a source of overruns and of instants, through these overloads.

template <class Visit>
Result<> each_overrun(const FrameTrace& live, Visit visit) {
  const auto& reports = live.overruns();
  for (auto number = reports.oldest(), end = reports.count(); number < end; ++number) {
    if (const auto report = reports.at(number)) {
      visit(OverrunRecord::of(*report));
    }
  }
  return {};
}

template <class Visit>
Result<> each_overrun(const RunReader& reader, Visit visit) {
  for (OverrunCursor cursor(reader);;) {
    const auto overrun = cursor.next();
    if (!overrun) {
      return failure(overrun.error());
    }
    if (!*overrun) {
      return {};
    }
    visit(**overrun);
  }
}

struct TickSpan {
  std::int64_t first;
  std::int64_t last;

  [[nodiscard]] bool contains(std::int64_t tick) const { return first <= tick && tick <= last; }
};

std::vector<InstantRecord> instants_on(const FrameTrace::Reel& reel, TickSpan ticks) {
  std::vector<InstantRecord> records;
  for (auto number = reel.instants.oldest(), end = reel.instants.count(); number < end; ++number) {
    const auto instant = reel.instants.at(number);
    if (instant && ticks.contains(instant->tick)) {
      if (auto record = InstantRecord::of(reel, number)) {
        records.push_back(std::move(*record));
      }
    }
  }
  return records;
}

Result<std::vector<InstantRecord>> kept_instants(const FrameTrace& live, TickSpan ticks) {
  return instants_on(live.kept(), ticks);
}

Result<std::vector<InstantRecord>> kept_instants(const RunReader& reader, TickSpan ticks) {
  const auto& info = reader.info();
  const auto time_of = [&](std::int64_t tick) {
    return after(info.start_time,
                 std::clamp<std::int64_t>(tick, 0, Duration::max() / info.dt) * info.dt);
  };
  auto blocks =
      reader.blocks(std::string(frames_stream), {time_of(ticks.first), time_of(ticks.last + 1)});
  std::vector<InstantRecord> records;
  const auto take = [&](ByteReader<>& fields) {
    if (auto record = take_instant(fields); ticks.contains(record.instant.tick)) {
      records.push_back(std::move(record));
    }
  };
  auto more = read_next_block(blocks, take);
  while (more && *more) {
    more = read_next_block(blocks, take);
  }
  return more.map([&](bool /*no*/) { return std::move(records); });
}

template <class Source>
Result<OverrunList> fold_overruns(const Source& source, std::int64_t counted) {
  OverrunList list;
  const auto add = [&](const OverrunRecord& overrun) {
    ++list.count;
    if (!list.entries.empty() && list.entries.back().overrun.origin == overrun.origin) {
      ++list.entries.back().backlog;
      return;
    }
    list.entries.push_back({overrun});
    if (list.entries.size() > OverrunList::max_entries) {
      list.entries.pop_front();
    }
  };
  return each_overrun(source, add).map([&] {
    list.count = std::max(list.count, counted);
    return std::move(list);
  });
}

/// The trace is empty if there is no overrun, and none was asked for.
template <class Source>
Result<Trace> trace_around(const Source& source, std::optional<std::int64_t> tick) {
  Trace trace;
  const auto choose = [&](const OverrunRecord& overrun) {
    if (tick ? overrun.tick == *tick : !trace.subject || overrun.excess > trace.subject->excess) {
      trace.subject = overrun;
    }
  };
  if (const auto read = each_overrun(source, choose); !read) {
    return failure(read.error());
  }
  if (!trace.subject) {
    return tick ? failure(fmt::format("no overrun of tick {} is kept; orrery trace without --out "
                                      "lists those that are",
                                      *tick))
                : Result<Trace>(trace);
  }
  // The frames of an overrun in a backlog are those of its cause.
  const auto origin = std::clamp<std::int64_t>(trace.subject->origin, 0, INT64_MAX / 2);
  const TickSpan ticks{origin - FrameTrace::ticks_before, origin + FrameTrace::ticks_after};
  auto instants = each_overrun(source, [&](const OverrunRecord& overrun) {
                    if (ticks.contains(overrun.tick)) {
                      trace.overruns.push_back(overrun);
                    }
                  }).and_then([&] { return kept_instants(source, ticks); });
  if (!instants) {
    return failure(instants.error());
  }
  trace.instants = std::move(*instants);
  if (std::ranges::none_of(trace.instants,
                           [&](auto& each) { return each.instant.tick == origin; })) {
    return failure(fmt::format("the frames around tick {} are not kept, as there were too many "
                               "overruns; choose another with --tick",
                               origin),
                   Blame::run);
  }
  return trace;
}

}  // namespace

OverrunRecord OverrunRecord::of(const OverrunReport& report) {
  return {report.tick,
          report.time,
          report.excess,
          report.origin,
          std::string(report.cause_name()),
          std::string(report.subject()),
          report.sentence()};
}

void OverrunRecord::encode(std::string& bytes) const {
  for (const std::int64_t field : {tick, time.time_since_epoch().count(), excess.count(), origin}) {
    append_number(bytes, field);
  }
  append_text(bytes, cause);
  append_text(bytes, subject);
  append_text(bytes, sentence);
}

std::optional<InstantRecord> InstantRecord::of(const FrameTrace::Reel& reel, std::uint64_t number) {
  const auto instant = reel.instants.at(number);
  if (!instant) {
    return std::nullopt;
  }
  InstantRecord record{*instant};
  for (auto next = instant->first_span; next < instant->end_span; ++next) {
    const auto span = reel.spans.at(next);
    if (!span) {
      return std::nullopt;
    }
    record.spans.push_back({std::string(span->name),
                            std::string(span_kind_names.at(index_of(span->kind))), span->began,
                            span->length, span->companions});
  }
  return record;
}

void InstantRecord::encode(std::string& bytes) const {
  const auto& used = instant.used;
  append_number(bytes, instant.tick);
  for (const auto field : {instant.time.time_since_epoch(), instant.due.time_since_epoch(),
                           instant.began.time_since_epoch(), instant.ended.time_since_epoch(),
                           instant.wake_up_delay, used.cpu_time}) {
    put_nanoseconds(bytes, field);
  }
  for (const auto field : {used.minor_faults, used.major_faults, used.blocks, used.preemptions}) {
    append_number(bytes, field);
  }
  append_number(bytes, static_cast<std::uint8_t>((instant.is_tick != 0 ? is_tick_flag : 0) |
                                                 (instant.has_usage != 0 ? has_usage_flag : 0)));
  append_number(bytes, static_cast<std::uint32_t>(spans.size()));
  for (const auto& span : spans) {
    append_text(bytes, span.name);
    append_text(bytes, span.kind);
    put_nanoseconds(bytes, span.began.time_since_epoch());
    put_nanoseconds(bytes, span.length);
    append_number(bytes, span.companions);
  }
}

Result<std::optional<OverrunRecord>> OverrunCursor::next() {
  while (rest_.empty()) {
    const auto more = read_next_block(blocks_, [this](ByteReader<>& fields) {
      if (auto overrun = take_overrun(fields); range_.contains(overrun.time)) {
        rest_.push_back(std::move(overrun));
      }
    });
    if (!more || !*more) {
      return more.map([](bool /*no*/) { return std::optional<OverrunRecord>(); });
    }
  }
  auto overrun = std::move(rest_.front());
  rest_.pop_front();
  return overrun;
}

OverrunList list_overruns(const FrameTrace& live) {
  return or_throw(fold_overruns(live, static_cast<std::int64_t>(live.overruns().count())));
}

Result<OverrunList> list_overruns(const RunReader& reader) {
  return fold_overruns(reader, reader.info().end.overruns);
}

Result<Trace> read_trace(const FrameTrace& live, std::optional<std::int64_t> tick) {
  auto trace = trace_around(live, tick);
  if (trace && !trace->subject) {
    const auto& instants = live.recent().instants;
    const auto last = instants.at(instants.count() - 1).value_or(TracedInstant{}).tick;
    const auto first = last - FrameTrace::ticks_before - FrameTrace::ticks_after;
    trace->instants = instants_on(live.recent(), {first, last});
    if (trace->instants.empty()) {
      return failure("no frame has run yet; start the run first", Blame::run);
    }
  }
  return trace;
}

Result<Trace> read_trace(const RunReader& reader, std::optional<std::int64_t> tick) {
  auto trace = trace_around(reader, tick);
  if (trace && !trace->subject) {
    return failure("the run file holds no overrun, and so no frames to trace", Blame::run);
  }
  return trace;
}

}  // namespace orrery

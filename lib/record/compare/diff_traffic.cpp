#include "orrery/compare/diff_traffic.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "orrery/compare/diff_occurrences.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/message_cursor.hpp"

namespace orrery {
namespace {

auto messages_in(const RunReader& run, const std::string& bus, TimeRange range) {
  return [cursor = MessageCursor(run, bus, range)]() mutable -> NextOccurrence {
    return cursor.next().map([](const auto& message) -> std::optional<Occurrence> {
      if (!message) {
        return std::nullopt;
      }
      return Occurrence{
          message->time,
          fmt::format(
              "{:04X} on line {}{}", fmt::join(std::span(message->words).first(message->size), " "),
              message->line == mil1553::Line::a ? 'A' : 'B',
              message->errors != 0 ? fmt::format(", with the errors {:04X}", message->errors) : ""),
          message->end};
    });
  };
}

/// The part of `range` in which a file has all the messages of a bus. The rest gets a sentence.
TimeRange with_whole_traffic(const RunReader& run, const std::string& bus, TimeRange range,
                             Diff& diff) {
  const auto stream = std::string(bus_stream_prefix) + bus;
  const auto title = printable(run.path().string());
  if (std::ranges::count(run.info().streams, stream) == 0) {
    diff.not_compared.push_back(title + " has no traffic of " + printable(bus));
    return {never, SimTime::min()};
  }
  for (const auto& gap : run.info().gaps) {
    if (gap.stream == stream && range.meets(gap.first_time, gap.last_time)) {
      diff.not_compared.push_back(title + ": " + describe_gap(gap));
      // A trimmed file has lost its beginning.
      range = gap.is_loss()
                  ? TimeRange{range.from, std::max(gap.first_time, SimTime()) - Duration(1)}
                  : TimeRange{after(gap.last_time, Duration(1)), range.to};
    }
  }
  return range;
}

/// A message is recorded once a tick has delivered it, so a run lacks those of its last moments.
bool has_ended_during(const RunInfo& run, const RunInfo& other, const Occurrence& message) {
  return run.end.time < other.end.time && after(message.end, run.dt) > run.end.time;
}

}  // namespace

Result<> compare_traffic(const RunPair& runs) {
  const auto& [a, b, options, diff] = runs;
  for (const auto& bus : runs.buses()) {
    if (!options.choice.includes(std::string(bus_stream_prefix) + bus, bus)) {
      continue;
    }
    const auto in_a = with_whole_traffic(a, bus, options.range, diff);
    const auto in_b = with_whole_traffic(b, bus, options.range, diff);
    const auto range = shared_part({std::max(in_a.from, in_b.from), std::min(in_a.to, in_b.to)},
                                   a.info(), b.info());
    const auto unlike =
        find_first_unlike(messages_in(a, bus, range), messages_in(b, bus, range), diff.messages);
    if (!unlike) {
      return failure(unlike.error());
    }
    const auto& [of_a, of_b] = *unlike;
    if (of_a != of_b && (of_a || !has_ended_during(a.info(), b.info(), *of_b)) &&
        (of_b || !has_ended_during(b.info(), a.info(), *of_a))) {
      diff.other_differences.push_back(
          describe_unlike("messages of " + printable(bus), a, b, *unlike));
    }
  }
  return {};
}

}  // namespace orrery

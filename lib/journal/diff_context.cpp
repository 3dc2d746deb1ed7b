#include "orrery/journal/diff_context.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/journal/fingerprint.hpp"
#include "orrery/journal/input_reader.hpp"
#include "orrery/journal/message_cursor.hpp"

namespace orrery {
namespace {

/// Those that both runs have, under one key or else one name.
std::vector<std::string> files_that_differ(const RunInfo& a, const RunInfo& b) {
  const auto role = [](const SourceFile& file) {
    return file.key.empty() ? file.path.filename().string() : file.key;
  };
  std::map<std::string, std::set<std::string>> hashes_in_b;
  for (const auto& file : b.files) {
    hashes_in_b[role(file)].insert(file.hash);
  }
  std::set<std::string> names;
  for (const auto& file : a.files) {
    const auto hashes = hashes_in_b.find(role(file));
    if (hashes != hashes_in_b.end() && !hashes->second.contains(file.hash)) {
      names.insert(file.path.filename().string());
    }
  }
  return {names.begin(), names.end()};
}

/// What one run was made from or attached to, which another need not have been.
std::vector<std::string> circumstances_of(const RunInfo& run) {
  std::vector<std::string> words;
  words.reserve(run.overrides.size());
  for (const auto& assignment : run.overrides) {
    words.push_back("--set " + assignment);
  }
  for (const auto& unit : run.units) {
    if (unit.is_real) {
      words.push_back("a real " + unit.id);
    }
  }
  return words;
}

/// An action or a message: its time, and what it is to be compared and shown as.
struct Occurrence {
  SimTime time;
  std::string text;
  SimTime end = time;

  bool operator==(const Occurrence& other) const {
    return time == other.time && text == other.text;
  }
};

using NextOccurrence = Result<std::optional<Occurrence>>;

/// Who gave an input is left out, as that changes nothing in the run.
auto actions_in(const RunReader& run, TimeRange range) {
  return [inputs = InputReader(run), range]() mutable -> NextOccurrence {
    for (auto input = inputs.next(); input && input->time <= range.to; input = inputs.next()) {
      if (input->time >= range.from && input->is_action()) {
        return Occurrence{input->time, input->describe()};
      }
    }
    return inputs.error() ? failure(*inputs.error()) : NextOccurrence();
  };
}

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

/// The stretch that both runs have. That one is longer is said elsewhere.
TimeRange shared_part(TimeRange range, const RunInfo& a, const RunInfo& b) {
  return {a.first_time != b.first_time ? std::max({range.from, a.first_time, b.first_time})
                                       : range.from,
          a.end.time != b.end.time ? std::min({range.to, a.end.time, b.end.time}) : range.to};
}

/// The first two that are unlike. One is missing if its run has no more, and both if all are alike.
using UnlikePair = std::pair<std::optional<Occurrence>, std::optional<Occurrence>>;

template <class Next>
Result<UnlikePair> find_first_unlike(Next next_in_a, Next next_in_b) {
  for (;;) {
    auto in_a = next_in_a();
    auto in_b = next_in_b();
    if (!in_a || !in_b) {
      return failure(in_a ? in_b.error() : in_a.error());
    }
    if (*in_a != *in_b || !*in_a) {
      return UnlikePair(std::move(*in_a), std::move(*in_b));
    }
  }
}

std::string describe_unlike(std::string_view what, const RunReader& a, const RunReader& b,
                            const UnlikePair& pair) {
  const auto describe = [](const RunReader& run, const std::optional<Occurrence>& found) {
    const auto title = printable(run.path().string());
    return found ? fmt::format("{} has \"{}\" at {} s", title, found->text,
                               format_seconds(found->time))
                 : title + " has no more";
  };
  return fmt::format("the {} first differ where {}, and {}", what, describe(a, pair.first),
                     describe(b, pair.second));
}

void note_circumstances(const RunReader& run, const RunReader& other,
                        std::vector<std::string>& sentences) {
  auto own = circumstances_of(run.info());
  for (const auto& shared : circumstances_of(other.info())) {
    std::erase(own, shared);
  }
  if (!own.empty()) {
    sentences.push_back(
        fmt::format("only {} had {}", printable(run.path().string()), some_of(own)));
  }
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

Result<std::vector<std::string>> models_that_differ(const RunReader& a, const RunReader& b,
                                                    std::int64_t tick) {
  const auto fingerprints_in = [tick](const RunReader& run) {
    const auto& info = run.info();
    return read_fingerprints(
        run, tick, after(info.start_time, std::min(tick, Duration::max() / info.dt) * info.dt));
  };
  const auto in_a = fingerprints_in(a);
  const auto in_b = fingerprints_in(b);
  if (!in_a || !in_b) {
    return failure(in_a ? in_b.error() : in_a.error());
  }
  std::vector<std::string> names;
  for (const auto& [name, fingerprint] : *in_a) {
    if (const auto other = in_b->find(name); other != in_b->end() && other->second != fingerprint) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace

std::set<std::string> RunPair::buses() const {
  std::set<std::string> ids;
  for (const auto* run : {&a, &b}) {
    std::ranges::copy(recorded_buses(run->info()), std::inserter(ids, ids.end()));
  }
  return ids;
}

void RunPair::note_difference(std::string_view what, std::string_view in_a,
                              std::string_view in_b) const {
  if (in_a != in_b) {
    diff.other_differences.push_back(
        printable(fmt::format("{} is {} in {}, and {} in {}", what, in_a.empty() ? "none" : in_a,
                              a.path().string(), in_b.empty() ? "none" : in_b, b.path().string())));
  }
}

void compare_endings(const RunPair& runs) {
  const auto& a = runs.a.info();
  const auto& b = runs.b.info();
  if (a.has_its_end() && b.has_its_end() &&
      std::min(a.end.time, b.end.time) <= runs.options.range.to) {
    runs.note_difference("the result", a.result, b.result);
    if (a.result == "failed" && b.result == "failed") {
      runs.note_difference("the cause of the failure", '"' + a.reason + '"', '"' + b.reason + '"');
    }
  }
}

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
    const auto unlike = find_first_unlike(messages_in(a, bus, range), messages_in(b, bus, range));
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

Result<std::vector<std::string>> compare_context(const RunReader& a, const RunReader& b,
                                                 TimeRange range) {
  std::vector<std::string> sentences;
  if (const auto names = files_that_differ(a.info(), b.info()); !names.empty()) {
    sentences.push_back("the runs were made from different versions of " + some_of(names));
  }
  note_circumstances(a, b, sentences);
  note_circumstances(b, a, sentences);
  range = shared_part(range, a.info(), b.info());
  return find_first_unlike(actions_in(a, range), actions_in(b, range))
      .map([&](const UnlikePair& pair) {
        if (pair.first != pair.second) {
          sentences.push_back(describe_unlike("inputs", a, b, pair));
        }
        return std::move(sentences);
      });
}

Result<std::string> where_digests_part(const RunReader& a, const RunReader& b) {
  DigestCursor in_a(a);
  DigestCursor in_b(b);
  std::int64_t unchecked = 0;
  for (auto tick = in_b.seek(in_a.seek(0)); tick != DigestCursor::none;
       tick = in_b.seek(in_a.seek(tick + 1))) {
    if (const auto digest = in_a.at(tick); digest == in_b.at(tick)) {
      unchecked = tick + 1;
    } else if (digest) {
      return models_that_differ(a, b, tick).map([&](const auto& models) {
        return fmt::format(" {} tick {}{}", tick == unchecked ? "from" : "by", tick,
                           models.empty() ? "" : ", in " + some_of(models));
      });
    }
  }
  const auto& error = in_a.error() ? in_a.error() : in_b.error();
  return error ? failure(*error) : Result<std::string>();
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t most = 3;
  std::string text;
  for (std::size_t index = 0; index < std::min(names.size(), most); ++index) {
    text += (index == 0 ? "" : ", ") + printable(names[index]);
  }
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

}  // namespace orrery

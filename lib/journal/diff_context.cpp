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

  bool operator==(const Occurrence&) const = default;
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
      return Occurrence{message->time,
                        fmt::format("{:04X} on line {}{}",
                                    fmt::join(std::span(message->words).first(message->size), " "),
                                    message->line == mil1553::Line::a ? 'A' : 'B',
                                    message->errors != 0 ? ", with an error" : "")};
    });
  };
}

class ContextComparison {
 public:
  ContextComparison(const RunReader& a, const RunReader& b, TimeRange range)
      : a_(a), b_(b), range_(range) {
    // That one run is longer is said elsewhere.
    if (a.info().end.time != b.info().end.time) {
      range_.to = std::min({range.to, a.info().end.time, b.info().end.time});
    }
  }

  Result<std::vector<std::string>> run() {
    if (const auto names = files_that_differ(a_.info(), b_.info()); !names.empty()) {
      sentences_.push_back("the runs were made from different versions of " + some_of(names));
    }
    note_circumstances(a_, b_);
    note_circumstances(b_, a_);
    auto read = note_first_unlike("inputs", actions_in(a_, range_), actions_in(b_, range_));
    const auto buses_in_b = recorded_buses(b_.info());
    for (const auto& bus : recorded_buses(a_.info())) {
      if (read && std::ranges::count(buses_in_b, bus) > 0 &&
          is_whole_in_both(std::string(bus_stream_prefix) + bus)) {
        read = note_first_unlike("messages of " + printable(bus), messages_in(a_, bus, range_),
                                 messages_in(b_, bus, range_));
      }
    }
    return read.map([this] { return std::move(sentences_); });
  }

 private:
  [[nodiscard]] bool is_whole_in_both(std::string_view stream) const {
    const auto is_in_the_way = [&](const Gap& gap) {
      return gap.stream == stream && range_.meets(gap.first_time, gap.last_time);
    };
    return std::ranges::none_of(a_.info().gaps, is_in_the_way) &&
           std::ranges::none_of(b_.info().gaps, is_in_the_way);
  }

  void note_circumstances(const RunReader& run, const RunReader& other) {
    auto own = circumstances_of(run.info());
    for (const auto& shared : circumstances_of(other.info())) {
      std::erase(own, shared);
    }
    if (!own.empty()) {
      sentences_.push_back(
          fmt::format("only {} had {}", printable(run.path().string()), some_of(own)));
    }
  }

  template <class Next>
  Result<> note_first_unlike(const std::string& what, Next next_in_a, Next next_in_b) {
    const auto describe = [](const RunReader& run, const std::optional<Occurrence>& found) {
      const auto title = printable(run.path().string());
      return found ? fmt::format("{} has \"{}\" at {} s", title, found->text,
                                 format_seconds(found->time))
                   : title + " has no more";
    };
    for (;;) {
      const auto in_a = next_in_a();
      const auto in_b = next_in_b();
      if (!in_a || !in_b) {
        return failure(in_a ? in_b.error() : in_a.error());
      }
      if (*in_a != *in_b) {
        sentences_.push_back(fmt::format("the {} first differ where {}, and {}", what,
                                         describe(a_, *in_a), describe(b_, *in_b)));
      }
      if (*in_a != *in_b || !*in_a) {
        return {};
      }
    }
  }

  const RunReader& a_;
  const RunReader& b_;
  TimeRange range_;
  std::vector<std::string> sentences_;
};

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

Result<std::vector<std::string>> compare_context(const RunReader& a, const RunReader& b,
                                                 TimeRange range) {
  return ContextComparison(a, b, range).run();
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

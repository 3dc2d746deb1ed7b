#include "orrery/compare/diff_streams.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/run_file/stream_hash.hpp"

namespace orrery {
namespace {

std::string title_of(const RunReader& run) {
  return printable(run.path().string());
}

std::string short_name(const std::string& stream) {
  return printable(
      stream.substr(stream.starts_with(bus_stream_prefix) ? bus_stream_prefix.size() : 0));
}

/// A codec's own row reads without its titles. Bare fields do not, so they get their names.
std::string one_line(const StreamRecord& record, const StreamDecoder& decoder) {
  const auto fields = decoder.fields(record);
  if (!decoder.codec().columns.empty() || fields.size() == 1) {
    auto cells = decoder.row(record).cells;
    std::erase(cells, "");
    return fmt::to_string(fmt::join(cells, " "));
  }
  std::vector<std::string> parts;
  for (const auto& [name, value] : fields) {
    const auto* flag = std::get_if<bool>(&value.content);
    if (flag != nullptr ? *flag : !value.text().empty()) {
      parts.push_back(flag != nullptr ? name : name + ": " + value.text());
    }
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

/// Whether a run that is shorter than the other may have ended before it could publish a record.
bool may_have_missed(const RunInfo& run, const RunInfo& other, SimTime time, Duration delay) {
  return run.end.time < other.end.time && delay > Duration::zero() &&
         after(after(time, delay), run.dt) > run.end.time;
}

/// What the hashes of one stream tell of a range of time.
struct HashFindings {
  std::int64_t records_alike = 0;
  std::optional<SimTime> difference;  ///< The first record of the first row that differs.
  bool follows_gap = false;           ///< So it may have begun earlier.
  /// Where a row is missing, or differs but is only partly within what can be compared.
  std::optional<SimTime> doubt;
};

/// The runs have the same ticks. A row is compared by what it adds, so they need not share a start.
Result<HashFindings> compare_hashes(const RunPair& runs, const std::string& stream,
                                    TimeRange range) {
  const auto& run = runs.a.info();
  const auto ticks = std::min(run.end.ticks, runs.b.info().end.ticks);
  StreamHashCursor in_a(runs.a, stream);
  StreamHashCursor in_b(runs.b, stream);
  HashFindings found;
  StreamHash last_a;
  StreamHash last_b;
  for (std::int64_t tick = -1, last_tick = -1; tick < ticks && !found.difference;) {
    tick = std::min({in_a.next_tick(), in_b.next_tick(), ticks});
    const auto a = tick < ticks ? in_a.at(tick) : in_a.after_ticks(ticks);
    const auto b = tick < ticks ? in_b.at(tick) : in_b.after_ticks(ticks);
    if (!a || !b) {
      if (tick == ticks && run.time_of_tick(last_tick) <= range.to) {
        found.doubt = found.doubt.value_or(run.time_of_tick(last_tick));
      }
      continue;
    }
    const auto is_in_between = [&](const Gap& gap) {
      return gap.last_time >= run.time_of_tick(last_tick) &&
             gap.first_time <= run.time_of_tick(tick);
    };
    const bool follows_gap = std::ranges::any_of(in_a.gaps(), is_in_between) ||
                             std::ranges::any_of(in_b.gaps(), is_in_between);
    const auto first = std::min(
        {a->times_in(tick).from, b->times_in(tick).from, run.time_of_tick(tick), run.end.time});
    const TimeRange times =
        follows_gap ? TimeRange{run.time_of_tick(last_tick - 1), run.time_of_tick(tick)}
                    : TimeRange{first, std::max(a->times_in(tick).to, b->times_in(tick).to)};
    // What follows the last tick depends on when the run ends.
    const bool is_complete = tick < ticks || (a->tick > ticks && b->tick > ticks &&
                                              run.end.time == runs.b.info().end.time);
    const auto added = a->count - last_a.count;
    if (range.meets(times.from, times.to)) {
      if (added == b->count - last_b.count && a->sum - last_a.sum == b->sum - last_b.sum) {
        found.records_alike += static_cast<std::int64_t>(added);
      } else if (is_complete && range.contains(times.from) && range.contains(times.to)) {
        found.difference = first;
        found.follows_gap = follows_gap;
      } else {
        found.doubt = found.doubt.value_or(first);
      }
    }
    std::tie(last_a, last_b, last_tick) = std::tie(*a, *b, tick);
  }
  if (const auto& error = in_a.error() ? in_a.error() : in_b.error()) {
    return failure(*error);
  }
  return found;
}

/// What both runs have of the range. At the very end of the shorter, records come only of its end.
TimeRange shared_times(const RunPair& runs) {
  const auto& a = runs.a.info();
  const auto& b = runs.b.info();
  auto range = shared_part(runs.options.range, a, b);
  if (a.end.time != b.end.time) {
    range.to =
        std::min(range.to, std::max(std::min(a.end.time, b.end.time), SimTime()) - Duration(1));
  }
  return range;
}

/// One stream that both runs have, with one codec.
class StreamComparison {
 public:
  StreamComparison(const RunPair& runs, const RecordedStream& in_a, const RecordedStream& in_b)
      : runs_(runs),
        in_a_(in_a),
        in_b_(in_b),
        name_(in_a.info.name),
        decoder_(StreamDecoder::make(in_a.info, runs.options.codecs)) {}

  Result<> run() {
    const auto& a = runs_.a.info();
    const auto& b = runs_.b.info();
    const auto whole_in_a = with_all_records(runs_.a, in_a_, in_b_);
    const auto whole_in_b = with_all_records(runs_.b, in_b_, in_a_);
    const auto shared = shared_times(runs_);
    const TimeRange range{std::max({shared.from, whole_in_a.from, whole_in_b.from}),
                          std::min({shared.to, whole_in_a.to, whole_in_b.to})};
    std::int64_t alike = 0;
    const auto unlike = find_first_unlike(records_in(runs_.a, in_a_, range),
                                          records_in(runs_.b, in_b_, range), alike);
    if (!unlike) {
      return failure(unlike.error());
    }
    const auto& [of_a, of_b] = *unlike;
    const bool has_hashes =
        a.has_stream_hashes && b.has_stream_hashes && a.dt == b.dt && a.start_time == b.start_time;
    const auto time = time_of(*unlike);
    const auto delay = decoder_->codec().longest_delay;
    const bool is_unlike = of_a != of_b;
    const bool is_open = is_unlike ? (!of_a && may_have_missed(a, b, time, delay)) ||
                                         (!of_b && may_have_missed(b, a, time, delay))
                                   : !is_whole_;
    const auto hashes =
        is_open && has_hashes ? compare_hashes(runs_, name_, shared) : HashFindings();
    if (!hashes) {
      return failure(hashes.error());
    }
    alike = std::max(alike, hashes->records_alike);
    if (is_unlike && (!is_open || hashes->difference)) {
      note(*unlike);
    } else if (hashes->difference) {
      runs_.diff.streams.push_back(
          {name_, *hashes->difference,
           by_hashes(subject(), *hashes->difference, hashes->follows_gap)});
    } else if (is_unlike || hashes->doubt) {
      runs_.diff.not_compared.push_back(
          fmt::format("the {} around {} s, which the files {}", subject(),
                      format_seconds(is_unlike ? time : *hashes->doubt),
                      is_unlike ? "do not both hold, as one run ends soon after"
                                : "hold only as hashes that do not tell"));
    } else if (!has_hashes && !in_a_.has_records && !in_b_.has_records) {
      runs_.diff.not_compared.push_back("the " + subject() +
                                        ", as the files have only their hashes, and other ticks");
    }
    runs_.diff.records += alike;
    runs_.diff.messages += name_.starts_with(bus_stream_prefix) ? alike : 0;
    return {};
  }

 private:
  [[nodiscard]] std::function<NextOccurrence()> records_in(const RunReader& run,
                                                           const RecordedStream& stream,
                                                           TimeRange range) const {
    return [cursor = StreamCursor(run, stream, range), &codec = decoder_->codec()]() mutable {
      return next_compared(cursor, codec).map(occurrence_of);
    };
  }

  /// The part of the range in which a file has all the records. The rest gets a sentence.
  TimeRange with_all_records(const RunReader& run, const RecordedStream& stream,
                             const RecordedStream& other) {
    auto range = runs_.options.range;
    if (!stream.has_records) {
      is_whole_ = false;
      if (other.has_records) {
        runs_.diff.not_compared.push_back(title_of(run) + " has only hashes of the " + subject());
      }
      return {never, SimTime::min()};
    }
    for (const auto& gap : run.info().gaps) {
      if (gap.stream == name_ && range.meets(gap.first_time, gap.last_time)) {
        is_whole_ = false;
        runs_.diff.not_compared.push_back(title_of(run) + ": " + describe_gap(gap));
        // A trimmed file has lost its beginning.
        range = gap.is_loss()
                    ? TimeRange{range.from, std::max(gap.first_time, SimTime()) - Duration(1)}
                    : TimeRange{after(gap.last_time, Duration(1)), range.to};
      }
    }
    return range;
  }

  [[nodiscard]] std::string subject() const { return records_of(in_a_.info, decoder_->codec()); }

  void note(const UnlikePair& records) const {
    const auto texts =
        in_words(records, *decoder_, *StreamDecoder::make(in_b_.info, runs_.options.codecs));
    runs_.diff.streams.push_back(
        {name_, time_of(records), describe_unlike(subject(), runs_.a, runs_.b, texts)});
  }

  const RunPair& runs_;
  const RecordedStream& in_a_;
  const RecordedStream& in_b_;
  const std::string& name_;
  std::unique_ptr<StreamDecoder> decoder_;
  bool is_whole_ = true;  ///< Both files have every record in the range.
};

void note_lone_stream(const RunPair& runs, const RunReader& run, const RunReader& other,
                      const std::string& name) {
  if (other.info().has_stream_hashes) {
    runs.diff.streams.push_back(
        {name, std::max(run.info().first_time, other.info().first_time),
         fmt::format("only {} has the stream {}", title_of(run), printable(name))});
  } else {  // Format 1 does not list the streams that it has left out.
    runs.diff.not_compared.push_back(
        fmt::format("the stream {}, of which {} has neither records nor hashes", printable(name),
                    title_of(other)));
  }
}

}  // namespace

Result<> compare_streams(const RunPair& runs) {
  for (const auto& name : runs.streams()) {
    if (!runs.options.choice.includes(name, "")) {
      continue;
    }
    const auto* in_a = runs.a.info().find_stream(name);
    const auto* in_b = runs.b.info().find_stream(name);
    if (in_a == nullptr || in_b == nullptr) {
      note_lone_stream(runs, in_a != nullptr ? runs.a : runs.b, in_a != nullptr ? runs.b : runs.a,
                       name);
    } else if (!in_a->info.has_codec_of(in_b->info)) {
      runs.diff.not_compared.push_back("the files have different codecs for the stream " +
                                       printable(name));
    } else if (auto compared = StreamComparison(runs, *in_a, *in_b).run(); !compared) {
      return compared;
    }
  }
  std::ranges::stable_sort(runs.diff.streams, {}, &StreamDifference::time);
  for (const auto& stream : runs.diff.streams) {
    runs.diff.other_differences.push_back(stream.sentence);
  }
  return {};
}

std::string by_hashes(const std::string& records, SimTime time, bool follows_gap) {
  return fmt::format("the {} first differ within a tick of {} s{}, as their hashes show", records,
                     format_seconds(time), follows_gap ? " or in the gap before" : "");
}

std::string records_of(const StreamInfo& stream, const StreamCodec& codec) {
  return fmt::format("{}s of {}", codec.noun, short_name(stream.name));
}

Result<std::optional<StreamRecord>> next_compared(StreamCursor& cursor, const StreamCodec& codec) {
  auto record = cursor.next();
  while (record && *record && !codec.is_compared(**record)) {
    record = cursor.next();
  }
  return record;
}

std::optional<Occurrence> occurrence_of(const std::optional<StreamRecord>& record) {
  return record ? std::optional(Occurrence{record->time, std::string(record->bytes)})
                : std::nullopt;
}

UnlikePair in_words(UnlikePair records, const StreamDecoder& first, const StreamDecoder& second) {
  const auto spell = [](std::optional<Occurrence> record, const StreamDecoder& decoder) {
    if (record) {
      record->text = printable(one_line({record->time, record->text}, decoder));
    }
    return record;
  };
  UnlikePair texts(spell(records.first, first), spell(records.second, second));
  if (texts.first == texts.second) {  // A row is rounded, and does not show every field.
    const auto of_first = first.fields({records.first->time, records.first->text});
    const auto of_second = second.fields({records.second->time, records.second->text});
    for (std::size_t index = 0; index < std::min(of_first.size(), of_second.size()); ++index) {
      const auto spell_field = [&](const auto& fields) {
        return printable("; " + fields[index].name + ": " + fields[index].value.text());
      };
      if (spell_field(of_first) != spell_field(of_second)) {
        texts.first->text += spell_field(of_first);
        texts.second->text += spell_field(of_second);
      }
    }
  }
  if (texts.first == texts.second) {
    texts.first->text += "; bytes: " + in_hexadecimal(records.first->text);
    texts.second->text += "; bytes: " + in_hexadecimal(records.second->text);
  }
  return texts;
}

SimTime time_of(const UnlikePair& records) {
  return std::min(records.first ? records.first->time : never,
                  records.second ? records.second->time : never);
}

}  // namespace orrery

#include "orrery/compare/diff_streams.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/run_file/stream_hash.hpp"

namespace orrery {
namespace {

/// How long before a tick a record can have begun that only the next tick publishes.
constexpr Duration longest_record = std::chrono::milliseconds(1);

std::string title_of(const RunReader& run) {
  return printable(run.path().string());
}

std::string short_name(const std::string& stream) {
  return printable(
      stream.substr(stream.starts_with(bus_stream_prefix) ? bus_stream_prefix.size() : 0));
}

/// Whether the run may have ended before it could publish a record that the other has.
bool may_have_missed(const RunInfo& run, const RunInfo& other, SimTime time) {
  return run.end.time < other.end.time && after(time, run.dt + longest_record) > run.end.time;
}

/// Walks the hashes of one stream in two runs that have the same ticks.
class HashComparison {
 public:
  HashComparison(const RunPair& runs, const std::string& stream)
      : a_(runs.a.info()),
        b_(runs.b.info()),
        range_(runs.options.range),
        in_a_(runs.a, stream),
        in_b_(runs.b, stream) {
    if (a_.first_time != b_.first_time) {
      first_tick_ =
          (std::max(a_.first_time, b_.first_time) - a_.start_time + a_.dt - Duration(1)) / a_.dt +
          1;
    }
    const auto beginning =
        std::max(range_.from, first_tick_ > 0 ? a_.time_of_tick(first_tick_) : SimTime::min());
    for (const auto* cursor : {&in_a_, &in_b_}) {
      for (const auto& gap : cursor->gaps()) {
        unsure_until_ = gap.first_time < beginning
                            ? std::max(unsure_until_, std::optional(gap.last_time))
                            : unsure_until_;
      }
    }
  }

  /// The time from which they differ, if they do.
  Result<std::optional<SimTime>> run() {
    const auto last = std::min(a_.end.ticks, b_.end.ticks) - 1;
    for (std::int64_t tick = -1; tick < last && !is_over_;) {
      tick = std::min({in_a_.next_tick(), in_b_.next_tick(), last});
      compare(tick, in_a_.at(tick), in_b_.at(tick));
    }
    // What follows the last tick depends on when the run ends.
    if (const auto closing = last + 2; !is_over_ && a_.end.time == b_.end.time) {
      const auto of_a = in_a_.at(closing);
      const auto of_b = in_b_.at(closing);
      if (of_a && of_b && of_a->tick == closing && of_b->tick == closing) {
        compare(closing, of_a, of_b);
      }
    }
    if (const auto& error = in_a_.error() ? in_a_.error() : in_b_.error()) {
      return failure(*error);
    }
    return difference_;
  }

  [[nodiscard]] std::int64_t records_alike() const { return alike_; }
  [[nodiscard]] bool has_covered_all() const { return is_known_ && !unsure_until_; }

 private:
  void compare(std::int64_t tick, const std::optional<StreamHash>& of_a,
               const std::optional<StreamHash>& of_b) {
    is_known_ = of_a && of_b;
    if (!is_known_) {
      return;
    }
    const auto time = std::min(
        {of_a->first_time_in(tick), of_b->first_time_in(tick), a_.time_of_tick(tick), a_.end.time});
    const std::pair offset(of_a->count - of_b->count, of_a->sum - of_b->sum);
    if (time > range_.to) {
      is_over_ = true;
    } else if (tick < first_tick_ || time < range_.from || unsure_until_) {
      offset_ = offset;
      unsure_until_ = unsure_until_ < a_.time_of_tick(tick) ? std::nullopt : unsure_until_;
    } else if (offset != offset_) {
      difference_ = time;
      is_over_ = true;
    } else {
      alike_ += static_cast<std::int64_t>(of_a->count - count_);
    }
    count_ = of_a->count;
  }

  const RunInfo& a_;
  const RunInfo& b_;
  const TimeRange range_;
  StreamHashCursor in_a_;
  StreamHashCursor in_b_;
  std::int64_t first_tick_ = 0;  ///< That both runs have whole.
  /// By how much the counts and the sums differed before the stretch that is compared.
  std::pair<std::uint64_t, std::uint64_t> offset_{};
  std::optional<SimTime> unsure_until_;  ///< A gap hides that offset.
  std::uint64_t count_ = 0;
  std::int64_t alike_ = 0;
  bool is_known_ = true;
  bool is_over_ = false;
  std::optional<SimTime> difference_;
};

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
    const auto range = shared_part(
        {std::max(whole_in_a.from, whole_in_b.from), std::min(whole_in_a.to, whole_in_b.to)}, a, b);
    std::int64_t alike = 0;
    const auto unlike = find_first_unlike(records_in(runs_.a, in_a_, range),
                                          records_in(runs_.b, in_b_, range), alike);
    if (!unlike) {
      return failure(unlike.error());
    }
    const auto& [of_a, of_b] = *unlike;
    const bool has_hashes =
        a.has_stream_hashes && b.has_stream_hashes && a.dt == b.dt && a.start_time == b.start_time;
    // A record can be published long after its time, or only because its run ends. Hashes go by
    // ticks.
    const auto is_excused = [&](const RunInfo& run, const RunInfo& other) {
      return has_hashes ? run.end.time != other.end.time
                        : may_have_missed(run, other, time_of(*unlike));
    };
    const bool is_unlike = of_a != of_b;
    if (is_unlike && (of_a || !is_excused(a, b)) && (of_b || !is_excused(b, a))) {
      note(*unlike);
    } else if (has_hashes && (is_unlike || !is_whole_)) {
      HashComparison hashes(runs_, name_);
      const auto time = hashes.run();
      if (!time) {
        return failure(time.error());
      }
      alike = std::max(alike, hashes.records_alike());
      if (*time && is_unlike && time_of(*unlike) <= after(**time, a.dt)) {
        note(*unlike);
      } else if (*time) {
        runs_.note_stream(
            name_, **time,
            fmt::format("the {} first differ within a tick of {} s, as their hashes show",
                        subject(), format_seconds(**time)));
      } else if (!hashes.has_covered_all()) {
        runs_.diff.not_compared.push_back("some hashes of the " + subject() + " are missing");
      }
    } else if (!in_a_.has_records && !in_b_.has_records) {
      runs_.diff.not_compared.push_back("the files have only hashes of the " + subject() +
                                        ", and other ticks");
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
        runs_.diff.not_compared.push_back(title_of(run) + " has no traffic of " +
                                          short_name(name_));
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
    runs_.note_stream(name_, time_of(records), describe_unlike(subject(), runs_.a, runs_.b, texts));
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
    runs.note_stream(name, std::max(run.info().first_time, other.info().first_time),
                     fmt::format("only {} has the stream {}", title_of(run), printable(name)));
  } else if (name.starts_with(bus_stream_prefix) && run.info().has_blocks_of(name)) {
    // Format 1 has only the buses, and does not list those that it has left out.
    runs.diff.not_compared.push_back(title_of(other) + " has no traffic of " + short_name(name));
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
  return {};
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
      auto cells = decoder.row({record->time, record->text}).cells;
      std::erase(cells, "");
      record->text = printable(fmt::to_string(fmt::join(cells, " ")));
    }
    return record;
  };
  UnlikePair texts(spell(records.first, first), spell(records.second, second));
  if (texts.first == texts.second) {  // A row is rounded, and does not show every field.
    texts.first->text += ", bytes " + in_hexadecimal(records.first->text);
    texts.second->text += ", bytes " + in_hexadecimal(records.second->text);
  }
  return texts;
}

SimTime time_of(const UnlikePair& records) {
  return std::min(records.first ? records.first->time : never,
                  records.second ? records.second->time : never);
}

}  // namespace orrery

#include "orrery/compare/replayed_stream.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace orrery {

ReplayedStream::ReplayedStream(const RunReader& file, const RecordedStream& recorded,
                               Stream& stream, const SimulationMaster& master)
    : run_(file.info()),
      recorded_(recorded.info),
      stream_(stream),
      master_(master),
      hashes_(file, stream.name()) {
  if (recorded.has_records && std::ranges::count(run_.gaps, stream.name(), &Gap::stream) == 0) {
    records_.emplace(file, recorded);
    read_upcoming();
  }
  stream.listen(*this);
}

void ReplayedStream::take(const Stream& /*stream*/, const StreamRecord& record) noexcept {
  if (!stream_.codec().is_compared(record)) {
    return;
  }
  hasher_.add(master_.executive().ticks(), record);
  if (!records_ || unlike_) {
    return;
  }
  if (upcoming_ && upcoming_->time == record.time && upcoming_->bytes == record.bytes) {
    read_upcoming();
  } else {
    unlike_.emplace(occurrence_of(upcoming_), occurrence_of(record));
  }
}

void ReplayedStream::read_upcoming() {
  const auto next = next_compared(*records_, stream_.codec());
  upcoming_ = next.value_or(std::nullopt);
  if (!next) {
    error_ = next.error();
  }
}

std::optional<StreamDifference> ReplayedStream::check(std::int64_t tick) {
  if (!run_.has_stream_hashes) {
    return unlike_ ? std::optional(describe(*unlike_)) : std::nullopt;
  }
  const auto recorded = hashes_.at(tick);
  return recorded ? compare(*recorded, hasher_.hash(), tick) : std::nullopt;
}

std::optional<StreamDifference> ReplayedStream::check_end() {
  if (!run_.has_stream_hashes) {
    const bool differs = run_.has_its_end() && (unlike_ || upcoming_);
    return differs ? std::optional(describe(
                         unlike_.value_or(UnlikePair(occurrence_of(upcoming_), std::nullopt))))
                   : std::nullopt;
  }
  const auto replayed = hasher_.hash().closed_after(run_.end.ticks);
  const auto recorded = hashes_.at(replayed.tick);
  return recorded && recorded->tick == replayed.tick ? compare(*recorded, replayed, replayed.tick)
                                                     : std::nullopt;
}

std::optional<StreamDifference> ReplayedStream::compare(const StreamHash& recorded,
                                                        const StreamHash& replayed,
                                                        std::int64_t tick) {
  if (recorded.count == replayed.count && recorded.sum == replayed.sum) {
    return std::nullopt;
  }
  if (unlike_ || (upcoming_ && recorded.count > replayed.count)) {
    return describe(unlike_.value_or(UnlikePair(occurrence_of(upcoming_), std::nullopt)));
  }
  const auto time = std::min({recorded.times_in(tick).from, replayed.times_in(tick).from,
                              run_.time_of_tick(tick), run_.end.time});
  return StreamDifference{
      stream_.name(), time,
      by_hashes(records_of(recorded_, stream_.codec()), time, !hashes_.gaps().empty())};
}

StreamDifference ReplayedStream::describe(const UnlikePair& records) const {
  const auto [then, now] = in_words(
      records, *StreamDecoder::make(recorded_, std::array{&stream_.codec()}), *stream_.decoder());
  const auto spell = [](const std::optional<Occurrence>& record) {
    return record ? fmt::format("\"{}\" at {} s", record->text, format_seconds(record->time))
                  : "none";
  };
  return {stream_.name(), time_of(records),
          fmt::format("the {} first differ where the run had {}, and the replay has {}",
                      records_of(recorded_, stream_.codec()), spell(then), spell(now))};
}

}  // namespace orrery

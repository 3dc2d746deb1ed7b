#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "orrery/run_file/run_reader.hpp"

// Every recording has a running hash of each stream, whether or not it has the records.
// docs/run-file.md gives the format.
namespace orrery {

/// Of all that a stream has published up to the digest of one tick. It is a sum, so two runs that
/// began at different times can be compared by what they add.
struct StreamHash {
  /// One more than the number of ticks, in the row that closes a run.
  std::int64_t tick = -1;
  TimeRange times{never, SimTime::min()};  ///< Of the records since the tick before.
  std::uint64_t count = 0;
  std::uint64_t sum = 0;

  /// Those of the records of `wanted`, if these are they.
  [[nodiscard]] TimeRange times_in(std::int64_t wanted) const noexcept {
    return tick >= wanted ? times : StreamHash().times;
  }

  /// The row that follows this last one, in a run of so many ticks.
  [[nodiscard]] StreamHash closed_after(std::int64_t ticks) const noexcept {
    return {ticks + 1, times_in(ticks), count, sum};
  }
};

/// The name under which the blocks of a stream's hashes go.
inline std::string hashes_of(const std::string& stream) {
  return "hashes/" + stream;
}

class StreamHasher {
 public:
  /// `tick` is the number of ticks that have run.
  void add(std::int64_t tick, const StreamRecord& record) noexcept;

  [[nodiscard]] const StreamHash& hash() const noexcept { return hash_; }

 private:
  StreamHash hash_;
  std::uint64_t ordinal_ =
      0;  ///< Among the tick's records of that time, so that their order counts.
};

/// Walks the recorded hashes of one stream. Ticks are asked for in order.
class StreamHashCursor {
 public:
  static constexpr std::size_t width = sizeof(StreamHash) / sizeof(Word);

  StreamHashCursor(const RunReader& file, const std::string& stream);

  /// The tick of the next row; INT64_MAX after the last.
  [[nodiscard]] std::int64_t next_tick() const noexcept { return next_.tick; }

  /// The last row up to that tick. Nothing if a later one may have been lost.
  std::optional<StreamHash> at(std::int64_t tick);

  /// The same for what has followed the last of so many ticks. If the run ended in good order then,
  /// this is the row that closes it.
  std::optional<StreamHash> after_ticks(std::int64_t ticks) {
    return at(blocks_.reader().info().end.ticks == ticks ? ticks + 1 : ticks);
  }

  [[nodiscard]] const std::vector<Gap>& gaps() const noexcept { return gaps_; }

  /// Why it has ended early, if it has.
  [[nodiscard]] const std::optional<Error>& error() const noexcept { return error_; }

 private:
  void advance();

  BlockCursor blocks_;
  std::vector<Gap> gaps_;
  std::vector<Word> rows_;
  std::size_t read_ = 0;  ///< Of those words.
  StreamHash last_;
  StreamHash next_;
  std::optional<Error> error_;
};

}  // namespace orrery

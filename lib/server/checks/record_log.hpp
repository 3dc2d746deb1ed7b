#pragma once

#include <deque>
#include <set>
#include <string>

#include "orrery/checks/cursor_wait.hpp"
#include "orrery/rpc/json.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery::checks {

/// What has moved a procedure's cursor.
enum class Move {
  action,
  wait,
  catch_up,
  during,
  check,
  instant,  ///< A check with no span, which lets time pass only for an action to take effect.
};

/// A check of a stream: `expect` without a time and with one, and `expectNone`.
enum class Search { back, within, none };

/// The records of one subscription, numbered from 0, and which of them each search may still see.
/// Only those up to the cursor count, so it does not matter how far a paced run has gone on.
class RecordLog {
 public:
  static constexpr std::size_t capacity = 100'000;

  explicit RecordLog(const StreamCodec& codec) : codec_(codec) {}

  [[nodiscard]] const StreamCodec& codec() const { return codec_; }

  void add(const Json& record);
  [[nodiscard]] std::uint64_t size() const { return oldest_ + records_.size(); }

  /// Refuses one that has made way for newer ones.
  [[nodiscard]] Json at(std::uint64_t index) const;

  /// The cursor has moved to where there were so many.
  void follow(std::uint64_t count, Move move);
  [[nodiscard]] std::uint64_t at_cursor() const { return at_cursor_; }
  [[nodiscard]] std::uint64_t start_of(Search search) const { return starts_[index_of(search)]; }

  /// Those that have met an expectation, which each does only once.
  std::set<std::uint64_t> used;

 private:
  const StreamCodec& codec_;
  std::deque<std::string> records_;  ///< As text, which takes a fifth of the memory.
  std::uint64_t oldest_ = 0;
  std::uint64_t at_cursor_ = 0;
  std::array<std::uint64_t, 3> starts_{};
};

/// Makes several actions in a row one stimulus, though a paced run moves on between them.
class Stimulus {
 public:
  explicit Stimulus(const Position& cursor = {}) : start_(cursor) {}

  /// What a move means for the records that came before it.
  Move classify(Move move, const Position& cursor);

  /// Where the last stimulus began, or the last catching up.
  [[nodiscard]] const Position& start() const { return start_; }

 private:
  Position start_;
  Move next_action_ = Move::action;
};

}  // namespace orrery::checks

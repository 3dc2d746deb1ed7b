#pragma once

#include <array>
#include <optional>
#include <vector>

#include "orrery/checks/arrival.hpp"
#include "orrery/checks/disturbances.hpp"

namespace orrery::checks {

/// How many records each subscription of a procedure has been given, by its slot.
using RecordCounts = std::array<std::uint64_t, 16>;

/// Where a procedure's cursor stands, and the running totals there.
struct Position {
  SimTime time;
  Disturbances disturbances{};
  RecordCounts records{};
};

/// A span of simulation time that a procedure waits through, and what it looks for on the way.
/// The I/O thread makes it, with room for the outcome, and reads it again once it is over.
struct CursorWait {
  static constexpr std::size_t max_samples = 200;

  enum class Kind {
    during,   ///< The conditions, if there are any, have to be met at every tick.
    within,   ///< They have to be met at one tick.
    instant,  ///< At the cursor, or else at the first tick at which the lags are over.
    reading,  ///< It gives the values at the cursor, new or not.
  };

  /// How one condition stood at the last tick that was judged.
  struct Result {
    Finding finding = Finding::unmet;
    ParameterEntry entry{};
    /// The time and the word of some ticks up to that one, newest first, if the check went wrong.
    /// It takes as many as it has room for.
    std::vector<std::pair<SimTime, Word>> samples{};
  };

  [[nodiscard]] bool is_span() const { return kind == Kind::during || kind == Kind::within; }
  [[nodiscard]] bool has_passed() const { return is_found == (kind == Kind::within); }
  [[nodiscard]] bool has_expired() const { return end.time >= deadline; }

  /// What is left of a wait that has ended early. It looks for a record after those so far.
  [[nodiscard]] CursorWait rest() const {
    return {.lags = conditions.empty() ? lags : std::vector<Lag>(),
            .slot = slot,
            .start = Position{start->time, start->disturbances, end.records},
            .deadline = std::max(deadline, end.time)};
  }

  Kind kind = Kind::during;
  Duration length{};
  std::vector<Condition> conditions{};
  bool is_on_a_bus = false;  ///< A bus writes the value of one of its conditions.
  /// One for each condition, or for each sender of the records. The wait outlasts its length rather
  /// than pass before these are over.
  std::vector<Lag> lags{};
  /// It ends at the first tick at which the subscription in this slot has been given a record.
  std::optional<std::size_t> slot{};

  // The outcome. The rest of another wait is made with the first two.

  std::optional<Position> start{};
  SimTime deadline{};
  Position end{};
  SimTime tick{};                   ///< The last that was judged.
  bool is_found = false;            ///< What it waits for has come, or what has to hold has not.
  std::string_view interruption{};  ///< Why it could not be decided.
  std::vector<Result> results{};
  bool has_recording_failed = false;
  std::uint64_t records_lost = 0;
};

}  // namespace orrery::checks

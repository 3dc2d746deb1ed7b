#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "orrery/rpc/json.hpp"

namespace orrery::checks {

/// What a script has read, which is all that a `verify` can rest on. A fault that only the script's
/// end can show has a ticket, by which the client knows the line.
class Readings {
 public:
  /// An old reading, which the last action had not reached, is a baseline if a new one of its name
  /// follows. `doubts` are about the bench at that tick.
  void add(const std::string& name, const Json& value, bool is_new,
           const std::vector<std::string>& doubts = {});

  /// What was new before an action is a baseline for what follows. A restore has no `time`.
  void note_action(std::optional<SimTime> time);
  /// The action was a fault on that port, which an output shows at once.
  void note_distortion(std::string_view port) { distorted_port_ = port; }
  void note_passing_of_time() { has_time_passed_ = true; }
  [[nodiscard]] bool is_at_action(SimTime time) const { return time == time_of_action_; }

  /// The action was lost on its way, which is an error unless the script reads that. Gives a
  /// ticket.
  std::int64_t note_loss(std::string_view cause, SimTime time);
  void accept_loss(std::int64_t ticket) { knows_of_loss_ |= losses_.erase(ticket) > 0; }
  /// Whether the script has read of one since its last action.
  [[nodiscard]] bool knows_of_loss() const { return knows_of_loss_; }

  /// Those of the readings since the last call.
  std::vector<std::string> take_doubts() { return std::exchange(doubts_, {}); }

  /// Whether a reading since the last action has given it.
  [[nodiscard]] bool has_given(const Json& value) const;

  /// Refuses the value of an old reading; and, until time has passed, what may have been made of
  /// one. After that the reading may yet turn out to be a baseline, so this gives a ticket.
  std::optional<std::int64_t> check_is_new(const Json& value);

  /// `{ticket, message, time}` for each loss that the script has not read. If it `has_returned`,
  /// also for each verify that may have rested on an old reading which no new one has followed.
  [[nodiscard]] Json errors(bool has_returned) const;

 private:
  std::vector<std::string> doubts_;
  std::map<std::string, Json> old_;
  std::deque<Json> new_;          ///< The latest, since the last action.
  bool has_time_passed_ = false;  ///< Since the latest old reading.
  std::map<std::string, std::int64_t> suspects_;
  std::map<std::int64_t, Json> losses_;
  std::int64_t last_ticket_ = 0;
  std::optional<SimTime> time_of_action_;
  std::string distorted_port_;
  bool knows_of_loss_ = false;
};

}  // namespace orrery::checks

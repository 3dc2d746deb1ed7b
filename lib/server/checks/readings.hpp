#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "orrery/rpc/json.hpp"

namespace orrery {
struct LateLosses;
}  // namespace orrery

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
  /// The action is on its way under that number, and may yet be lost. Gives a ticket.
  std::int64_t note_departure(std::uint32_t number);
  /// For each new run: where such losses are found. It may be null.
  void follow(std::shared_ptr<LateLosses> late);
  void collect_late_losses();
  /// Gives the cause, or null if it has not been lost so far.
  Json accept_loss(std::int64_t ticket);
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
  void add_loss(std::int64_t ticket, std::string_view cause, std::string_view advice, SimTime time);

  std::vector<std::string> doubts_;
  std::map<std::string, Json> old_;
  std::deque<Json> new_;          ///< The latest, since the last action.
  bool has_time_passed_ = false;  ///< Since the latest old reading.
  std::map<std::string, std::int64_t> suspects_;
  std::map<std::int64_t, Json> losses_;  ///< Those that the script has not read.
  std::map<std::int64_t, std::string> causes_;
  std::shared_ptr<LateLosses> late_;
  std::map<std::uint32_t, std::int64_t> departed_;  ///< The tickets, by number.
  std::int64_t last_ticket_ = 0;
  std::optional<SimTime> time_of_action_;
  std::string distorted_port_;
  bool knows_of_loss_ = false;
};

}  // namespace orrery::checks

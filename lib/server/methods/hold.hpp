#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "orrery/checks/action_log.hpp"
#include "orrery/checks/judge.hpp"
#include "orrery/checks/leftovers.hpp"
#include "orrery/methods/call.hpp"

namespace orrery {

/// A procedure's hold on the bench, as the I/O thread sees it. While it lasts, others may watch but
/// not command. It ends with its connection, and takes its faults and events with it.
class Hold : public std::enable_shared_from_this<Hold> {
 public:
  using Report = std::function<Answer(const checks::Trial&)>;

  explicit Hold(Supervisor& supervisor) : supervisor_(supervisor) {}

  /// Puts the cursor at the present of the run that is loaded now, and replies.
  void join(Call& call, std::string name, const checks::Disturbances& budget);

  /// Ends the hold. `done` gets where the run stood, once it has been tidied.
  void release(const std::function<void(const Result<Progress>&)>& done);

  /// "wheel_spin (uid 1000)"
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const checks::Disturbances& budget() const { return budget_; }

  /// Null if the run has been replaced since join().
  [[nodiscard]] std::shared_ptr<checks::Judge> judge() const;

  [[nodiscard]] const checks::SignalFlow& flow() const { return *flow_; }
  [[nodiscard]] const checks::Leftovers& leftovers() const { return past_.leftovers; }

  /// Notes an action, and what it has left behind.
  void remember(const Input& input, const Admission& admission);

  /// What the values of that writer have to wait for.
  [[nodiscard]] checks::Lag lag(std::optional<checks::SignalFlow::Node> writer, checks::Look look);

  /// The first tick at which its values can show the actions, if any has a way to them.
  [[nodiscard]] std::optional<SimTime> new_from(const checks::Probe& probe);

  // A run that goes back to a checkpoint has the past that it had then.

  void note_saving(const std::filesystem::path& checkpoint) { saved_[checkpoint] = past_; }
  void note_restoring(const std::filesystem::path& checkpoint) { restored_ = checkpoint; }

  // Each subscription that counts its notifications has a place in checks::Heard.

  [[nodiscard]] std::size_t vacant_stream(const Conversation& holder) const;
  void name_stream(std::size_t stream, std::int64_t subscription);
  [[nodiscard]] const auto& subscriptions() const { return subscriptions_; }

  /// Sees a trial through, and replies with what `report` makes of it.
  void conduct(Call& call, checks::Trial trial, Report report);

  /// The last trial that was seen through and was not an instant, or null.
  [[nodiscard]] const checks::Trial* last_trial() const { return last_trial_.get(); }

  /// For a check that looks back on what has come since then.
  void mark_start_of(const checks::Trial& trial);

  /// The trial as if it had begun at the mark, if there is one.
  [[nodiscard]] checks::Trial from_mark(checks::Trial trial) const;

  /// To be called after each wake.
  void poll();

 private:
  struct Pending {
    std::shared_ptr<Call> call;
    std::shared_ptr<checks::Trial> trial;
    Report report;
    bool has_job = false;
  };

  struct Mark {
    SimTime time;
    checks::Disturbances before;
  };

  /// What has been done to the run.
  struct Past {
    checks::ActionLog actions;
    checks::Leftovers leftovers;
  };

  /// Returns the injections of others, if they are news.
  std::vector<std::string> take_over(checks::Leftovers found);
  [[nodiscard]] std::vector<checks::SignalFlow::Node> entrances_of_faults(
      std::optional<FaultId> id) const;
  [[nodiscard]] const Simulation& simulation() const {
    return supervisor_.run()->master().simulation();
  }
  void pursue();
  void after_job(const Result<Progress>& outcome, bool is_over);
  void give_up(RpcError error);
  void tidy(const std::function<void(const Result<Progress>&)>& done);

  Supervisor& supervisor_;
  std::string name_;
  checks::Disturbances budget_;
  std::uint64_t generation_ = 0;
  std::shared_ptr<checks::Judge> judge_;
  std::array<std::int64_t, checks::Heard().size()> subscriptions_{};
  std::optional<checks::SignalFlow> flow_;
  Past past_;
  std::map<std::filesystem::path, Past> saved_;
  std::optional<std::filesystem::path> restored_;
  std::map<FaultId, Fault> faults_;
  std::vector<checks::MadeEvent> events_;
  std::optional<Pending> pending_;
  std::shared_ptr<const checks::Trial> last_trial_;
  std::optional<Mark> mark_;
};

}  // namespace orrery

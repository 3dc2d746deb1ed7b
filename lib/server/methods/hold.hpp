#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "orrery/checks/action_log.hpp"
#include "orrery/checks/leftovers.hpp"
#include "orrery/checks/readings.hpp"
#include "orrery/checks/record_log.hpp"
#include "orrery/checks/task.hpp"
#include "orrery/checks/wait_driver.hpp"
#include "orrery/methods/call.hpp"

namespace orrery {

/// A procedure's hold on the bench, as the I/O thread sees it. While it lasts, others may watch but
/// not command. It ends with its connection, and takes its faults and events with it.
class Hold : public std::enable_shared_from_this<Hold> {
 public:
  /// The work of a method that may wait for the run, or ask the client.
  using Body = checks::Task<JsonText> (*)(Hold& hold, const Call& call);

  struct Subscription {
    std::int64_t id;
    std::size_t slot;  ///< In checks::RecordCounts.
    std::shared_ptr<Feed> feed;
    std::optional<checks::RecordLog> log{};  ///< If its records are kept, and not sent.
    Json kinds{};                            ///< Once a check has needed them.
  };

  explicit Hold(Supervisor& supervisor) : supervisor_(supervisor) {}

  /// Puts the cursor at the present of the run that is loaded now, and replies.
  void join(Call& call, std::string name, const checks::Disturbances& budget, bool keeps_records);

  /// Ends the hold. `done` gets where the run stood, once it has been tidied.
  void release(const std::function<void(const Result<Progress>&)>& done);

  /// "wheel_spin (uid 1000)"
  [[nodiscard]] const std::string& name() const { return name_; }

  /// False if the run has been replaced since join().
  [[nodiscard]] bool is_current() const {
    return driver_ && generation_ == supervisor_.generation();
  }

  void count_foreign_command();

  [[nodiscard]] const checks::SignalFlow& flow() const { return *flow_; }
  [[nodiscard]] checks::Readings& readings() { return readings_; }
  [[nodiscard]] const checks::Stimulus& stimulus() const { return stimulus_; }
  [[nodiscard]] SimTime cursor() const { return cursor_; }

  // These move the cursor to the present, and add `cursor` to the reply.

  void admit(Call& call, const Input& input, Call::AdmissionReport report, Call::IsLight is_light);
  void follow(Call& call, const std::shared_ptr<Feed>& feed);
  void catch_up(Call& call);

  /// What the values of that writer have to wait for.
  [[nodiscard]] checks::Lag lag(std::optional<checks::SignalFlow::Node> writer,
                                const checks::CursorWait& wait);

  /// The first tick at which its values can show the actions, if any has a way to them.
  [[nodiscard]] std::optional<SimTime> new_from(const checks::Probe& probe);

  // A run that goes back to a checkpoint has the past that it had then.

  void note_saving(const std::filesystem::path& checkpoint) { saved_[checkpoint] = past_; }
  void note_restoring(const std::filesystem::path& checkpoint) { restored_ = checkpoint; }

  /// Refuses one that was not made during this hold, or has no records to count.
  [[nodiscard]] Subscription& subscription(const Call& call);

  /// By id, as a reply has them.
  [[nodiscard]] JsonText counts_text(const checks::RecordCounts& counts) const;

  /// Replies with what `body` gives, or with the question that it asks.
  void serve(Call& call, Body body);
  /// Lets the body that has asked go on.
  void answer(Call& call, Json answer);

  // For a body.

  checks::Task<checks::CursorWait> wait(checks::CursorWait wait);
  checks::Task<Json> ask(Json question);
  void note_move(checks::Move move, const checks::Position& cursor);

  /// Why the bench cannot be trusted from `start` to the end of the wait, a sentence for each
  /// cause.
  [[nodiscard]] std::vector<std::string> doubts(const checks::Position& start,
                                                const checks::CursorWait& wait) const;

  /// To be called after each wake.
  void poll();

  // What `bench.wait` carries on with, and looks back to.
  std::optional<checks::CursorWait> last_span;
  std::optional<checks::Position> mark;

 private:
  /// What has been done to the run.
  struct Past {
    checks::ActionLog actions;
    checks::Leftovers leftovers;
  };

  struct RunningBody {
    std::shared_ptr<const Call> request;
    checks::Task<JsonText> task;
  };

  /// Returns the injections of others, if they are news.
  std::vector<std::string> take_over(checks::Leftovers found);
  [[nodiscard]] std::vector<checks::SignalFlow::Node> entrances_of_faults(
      std::optional<FaultId> id) const;
  [[nodiscard]] const Simulation& simulation() const {
    return supervisor_.run()->master().simulation();
  }
  void remember(const Input& input, const Admission& admission);
  void move_to_present(Call& call, checks::Move move, Call::Work work,
                       std::function<JsonText()> report, Call::IsLight is_light = nullptr);
  void take_records();
  void proceed();
  void pursue();
  void after_job(const Result<Progress>& outcome, bool is_over);
  void give_up(RpcError error);
  void tidy(const std::function<void(const Result<Progress>&)>& done);

  Supervisor& supervisor_;
  std::string name_;
  checks::Disturbances budget_;
  std::uint64_t generation_ = 0;
  std::shared_ptr<checks::WaitDriver> driver_;
  SimTime cursor_;
  bool keeps_records_ = false;
  std::array<std::unique_ptr<Subscription>, checks::RecordCounts().size()> subscriptions_;
  checks::Stimulus stimulus_;
  checks::Readings readings_;
  std::optional<checks::SignalFlow> flow_;
  Past past_;
  std::map<std::filesystem::path, Past> saved_;
  std::optional<std::filesystem::path> restored_;
  std::map<FaultId, Fault> faults_;
  std::vector<checks::MadeEvent> events_;

  // The method that is under way. Its body is suspended for a wait, or for the client's answer.
  std::shared_ptr<Call> call_;  ///< Gets the next reply: its request, or the latest answer.
  std::optional<RunningBody> body_;
  std::coroutine_handle<> suspended_;
  std::shared_ptr<checks::CursorWait> wait_;
  Json exchange_;  ///< The question, and then the answer.
  bool has_job_ = false;
};

}  // namespace orrery

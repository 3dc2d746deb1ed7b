#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <set>
#include <thread>

#include "orrery/checks/watcher.hpp"
#include "orrery/run/holdings.hpp"
#include "orrery/run/log.hpp"
#include "orrery/run/sampler.hpp"
#include "orrery/scenario/scenario.hpp"
#include "orrery/sim/gate.hpp"
#include "orrery/writer/journal.hpp"

namespace orrery {

/// As the socket spells it: standby, executing, finished or failed.
std::string_view state_name(RunState state);

/// Something to do on the scheduler thread, and what to do afterwards on the I/O thread.
struct Job {
  enum class Kind {
    reads,     ///< Need not wait for a HAL wait to end.
    changes,   ///< Does wait for that.
    halts,     ///< As `changes`, and is done only once the run has halted.
    stops,     ///< As `halts`, but it ends a HAL wait, and is never taken back.
    releases,  ///< As `reads`, but is neither refused for want of room nor given up.
  };

  /// May not allocate, so what it writes to is made beforehand.
  std::function<Attempt<>(SimulationMaster&)> work;
  /// Gets where the run stood when the work had been done.
  std::function<void(const Result<Progress>&)> done = [](const auto& /*outcome*/) {};
  Kind kind = Kind::changes;
};

/// The scheduler thread has not been seen for a while.
struct Stall {
  std::string culprit;
  Duration duration;
  bool is_past_timeout;

  [[nodiscard]] std::string describe() const;
};

/// What every run of a process needs from it.
struct Facilities {
  const Registry& registry;
  /// Asks for a poll soon. Any thread may call it, and it does not block.
  std::function<void()> wake;
  /// The `orrery` program, for local workers.
  std::filesystem::path worker_program{};
  /// Takes the runs that name no file to record to.
  std::optional<RunFolder> run_folder{};
  /// Whether a restore by replay may repeat what models did to devices and the network.
  bool allows_io = false;
};

class Replay;
struct Legacy;
struct StoredCheckpoint;

/// What a run is asked to be.
struct RunRequest {
  ScenarioSource source;
  std::optional<std::filesystem::path> record{};   ///< The run file to write.
  std::optional<std::filesystem::path> restore{};  ///< The checkpoint to begin from.
  bool overwrite = false;            ///< Files that the run writes may replace existing ones.
  bool records_all = false;          ///< Whatever the scenario's `record` says.
  bool is_again = false;             ///< The files of the run before are there, and are kept.
  std::shared_ptr<Replay> replay{};  ///< Stands in for the bench. `source` is then its own.
  /// Takes the place of `restore` until a reset.
  std::optional<std::filesystem::path> restore_once{};
  /// A scenario's checkpoint whose file exists is refused, not passed over.
  bool must_save = false;

  [[nodiscard]] const std::optional<std::filesystem::path>& checkpoint() const {
    return restore_once ? restore_once : restore;
  }

  /// For a reset.
  [[nodiscard]] RunRequest again() const {
    auto request = *this;
    request.is_again = true;
    request.restore_once.reset();
    return request;
  }
};

/// One run and its scheduler thread, as the I/O thread sees them. That thread builds the
/// simulation, runs it and destroys it, so a model meets one thread only, and cannot hold up the
/// I/O thread.
class Run {
 public:
  enum class Phase {
    loading,
    // In these two it waits for go_on().
    needs_the_session,  ///< Another master is to give up the name, and can go on without it.
    needs_the_bench,    ///< Another run is to end. All that can be checked before that has been.
    rejected,
    ready,
    gone,
  };

  /// `taken` is what the loaded run holds. It is empty if there are only runs that are ending.
  Run(RunRequest request, const Facilities& facilities, std::optional<Holdings> taken);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  [[nodiscard]] Phase phase() const { return phase_.load(std::memory_order_acquire); }
  [[nodiscard]] const RunRequest& request() const { return request_; }
  [[nodiscard]] const ScenarioSource& source() const { return source_; }

  /// Lets the thread end. Nothing else but phase() is called afterwards.
  void close() { gate_.close(); }

  // While loading.

  void go_on() { enter(Phase::loading); }
  void cancel_loading() { is_cancelled_.store(true); }
  void pass_remarks_to(Log& log);

  // Once loading is over.

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  void pass_notices_to(Log& log);

  /// Also while it waits for go_on().
  [[nodiscard]] const Holdings& holdings() const { return holdings_; }

  // While ready.

  [[nodiscard]] const SimulationMaster& master() const { return *scenario_.master; }
  [[nodiscard]] Journal& journal() { return *journal_; }
  [[nodiscard]] const Journal& journal() const { return *journal_; }
  [[nodiscard]] Sampler& sampler() { return *sampler_; }
  [[nodiscard]] Watcher& watcher() { return *watcher_; }
  [[nodiscard]] const std::optional<Stall>& stall() const { return stall_; }
  [[nodiscard]] bool has_jobs() const { return !jobs_.empty() || !awaited_.empty(); }

  /// Whether it has ended, and its journal has written all. Nobody is told of the end before that,
  /// so whoever hears of it finds the run file complete.
  [[nodiscard]] bool is_over() const { return is_over_; }

  /// The master's, but still `executing` while the run file is being closed.
  [[nodiscard]] Progress progress() const;

  /// Whether the scheduler thread and the workers have had SCHED_FIFO all along.
  [[nodiscard]] bool is_realtime() const;

  /// The simulation's and the journal's.
  [[nodiscard]] std::vector<WarningCount> warnings() const;

  void submit(Job job);

  /// For work on another thread: calls `then` in the first poll() that finds it done. Until then it
  /// counts as a job.
  void await(std::function<bool()> is_done, std::function<void()> then) {
    awaited_.push_back({std::move(is_done), std::move(then)});
  }

  /// Puts a line of the log in the run file too.
  void note(const LogEntry& entry);

  /// Passes on notices, finishes the jobs that have come back, and looks for a stall.
  void poll(MonotonicTime now, Log& log);

  /// The process is about to end without the scheduler thread: closes the run file if it can.
  void abandon(const std::string& reason, Log& log);

 private:
  class PendingJob;

  struct Awaited {
    std::function<bool()> is_done;
    std::function<void()> then;
  };

  void live();
  [[nodiscard]] Result<std::optional<StoredCheckpoint>> read_start() const;
  Legacy inherit_from(const std::optional<StoredCheckpoint>& start);
  Result<> load();
  [[nodiscard]] Scenario build(Purpose purpose);
  Result<> permit_replay(const StoredCheckpoint& start);
  Result<> take_the_bench();
  [[nodiscard]] Result<> check_bench();
  Result<> wait_in(Phase phase);
  [[nodiscard]] Result<> check_record() const;
  [[nodiscard]] std::optional<RecordingTarget> recording_target() const;
  Result<> begin(std::optional<StoredCheckpoint> start, const Legacy& legacy);
  void enter(Phase phase);
  void finish_journal();
  void await_journal(MonotonicTime now);
  void pass_journal_warnings_to(Log& log);
  void watch_heartbeat(MonotonicTime now);

  RunRequest request_;
  ScenarioSource source_;  ///< The request's, and what a checkpoint has handed down.
  const Facilities& facilities_;
  std::optional<Holdings> taken_;
  Holdings holdings_;
  Gate gate_;
  /// Released by the scheduler thread once it has written the two members below.
  std::atomic<Phase> phase_{Phase::loading};
  Scenario scenario_;

  bool was_granted_realtime_ = false;
  std::optional<Journal> journal_;
  std::optional<Sampler> sampler_;
  std::optional<Watcher> watcher_;

  std::atomic<bool> is_cancelled_{false};
  Ring<FixedText> remarks_{SyncProtocol::max_participants};

  std::list<PendingJob> jobs_;
  std::vector<Awaited> awaited_;
  std::deque<Request*> returned_;
  std::optional<MonotonicTime> ended_at_;
  bool is_over_ = false;
  std::set<std::pair<std::string, std::string>> logged_warnings_;  ///< The journal's.
  std::uint64_t last_heartbeat_ = 0;
  std::optional<MonotonicTime> last_poll_;
  Duration silence_{};
  std::optional<Stall> stall_;

  std::thread thread_;
};

}  // namespace orrery

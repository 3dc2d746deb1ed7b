#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <set>
#include <thread>

#include "orrery/run/job_queue.hpp"
#include "orrery/run/loader.hpp"

namespace orrery {

/// As the socket spells it: standby, executing, finished or failed.
std::string_view state_name(RunState state);

/// One run and its scheduler thread, as the I/O thread sees them. That thread loads the simulation,
/// runs it and destroys it, so a model meets one thread only, and cannot hold up the I/O thread.
class Run {
 public:
  enum class Phase { loading, rejected, ready, gone };

  /// The first arguments are the Loader's.
  Run(RunRequest request, const Facilities& facilities, std::optional<Holdings> taken, Log& log);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  [[nodiscard]] Phase phase() const { return phase_.load(std::memory_order_acquire); }
  [[nodiscard]] Loader& loader() { return loader_; }
  [[nodiscard]] const RunRequest& request() const { return loader_.request(); }

  /// Lets the thread end. Nothing else but phase() is called afterwards.
  void close() { gate_.close(); }

  // Once loading is over.

  [[nodiscard]] const Scenario& scenario() const { return loaded_.scenario; }
  void pass_on_notices();

  // While ready.

  /// The request's, and what a checkpoint has handed down.
  [[nodiscard]] const ScenarioSource& source() const { return scenario().source; }
  [[nodiscard]] const SimulationMaster& master() const { return *scenario().master; }
  [[nodiscard]] Journal& journal() { return *loaded_.journal; }
  [[nodiscard]] const Journal& journal() const { return *loaded_.journal; }
  [[nodiscard]] Sampler& sampler() { return *loaded_.sampler; }
  [[nodiscard]] Watcher& watcher() { return *loaded_.watcher; }
  [[nodiscard]] const std::optional<Stall>& stall() const { return stall_watch_.stall(); }
  [[nodiscard]] bool has_jobs() const { return !jobs_.empty(); }

  /// Whether it has ended, and its journal has written all. Nobody is told of the end before that,
  /// so whoever hears of it finds the run file complete.
  [[nodiscard]] bool is_over() const { return is_over_; }

  /// The master's, but still `executing` while the run file is being closed.
  [[nodiscard]] Progress progress() const;

  /// Whether the scheduler thread and the workers have had SCHED_FIFO all along.
  [[nodiscard]] bool is_realtime() const;

  /// The simulation's and the journal's.
  [[nodiscard]] std::vector<WarningCount> warnings() const;

  /// A light job may be done, and finished, before this returns.
  void submit(Job job);

  /// For Job::is_light: whether admitting an injection now would do nothing but store it.
  [[nodiscard]] bool is_injection_light() const;

  /// For work on another thread: calls `then` in the first poll() that finds it done. Until then it
  /// counts as a job.
  void await(std::function<bool()> is_done, std::function<void()> then) {
    jobs_.await(std::move(is_done), std::move(then));
  }

  /// Puts a line of the log in the run file too.
  void note(const LogEntry& entry);

  /// Passes on notices, finishes the jobs that have come back, and looks for a stall.
  void poll(MonotonicTime now);

  /// The process is about to end without the scheduler thread: closes the run file if it can.
  void abandon(const std::string& reason);

 private:
  void live();
  void enter(Phase phase);
  void finish_journal();
  void await_journal(MonotonicTime now);
  void pass_on_journal_warnings();

  const Facilities& facilities_;
  Log& log_;
  /// Released by the scheduler thread once it has written `loaded_` and `was_granted_realtime_`.
  std::atomic<Phase> phase_{Phase::loading};
  bool was_granted_realtime_ = false;
  LoadedRun loaded_;
  Loader loader_;
  Gate gate_;

  JobQueue jobs_{gate_};
  StallWatch stall_watch_;
  std::optional<MonotonicTime> ended_at_;
  bool is_over_ = false;
  std::set<std::pair<std::string, std::string>> logged_warnings_;  ///< The journal's.

  std::thread thread_;
};

}  // namespace orrery

#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <semaphore.h>

#include "orrery/scenario/scenario.hpp"
#include "orrery/writer/background_writer.hpp"
#include "orrery/writer/record_keys.hpp"
#include "orrery/writer/track.hpp"

namespace orrery {

/// How a run ended, as its file tells it.
struct RunEnd {
  std::string result;  ///< completed, stopped or failed
  std::string reason;
  std::string summary;  ///< JSON
};

/// What is kept of one run, recorded or not, and the journal thread that keeps it. That thread
/// drains the tracks into batches, and hands those to a BackgroundWriter: it never waits for the
/// run file's disk while the run is paced.
class Journal {
 public:
  // Loading, on the scheduler thread.

  /// Adds the tracks. The scenario is sound, and its master is not initialised yet.
  Journal(const Scenario& scenario, std::optional<RecordingTarget> target);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Makes a `Kind(*this, arguments...)`.
  template <class Kind, class... Arguments>
  Kind& add(Arguments&&... arguments) {
    auto track = std::make_unique<Kind>(*this, std::forward<Arguments>(arguments)...);
    return static_cast<Kind&>(*tracks_.emplace_back(std::move(track)));
  }

  /// Once the master is initialised: makes the file, and starts the thread. That calls `on_closed`
  /// when all has been written.
  Result<> start(std::function<void()> on_closed);

  /// Ends the thread, after finish() and before the master goes. A file gets two seconds more.
  void stop();

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  [[nodiscard]] SimulationMaster& master() const { return *scenario_.master; }
  [[nodiscard]] const RecordPlan& plan() const { return plan_; }
  /// What the run was made from, as it was when the run was loaded. For any thread.
  [[nodiscard]] const std::vector<SourceFile>& source_files() const { return source_files_; }
  [[nodiscard]] bool is_recorded() const { return target_.has_value(); }
  [[nodiscard]] bool is_paced() const { return is_paced_; }

  /// The number of the last tick at or before `time`.
  [[nodiscard]] std::int64_t tick_at(SimTime time) const;

  // Running, on the scheduler thread.

  [[nodiscard]] bool has_started() const noexcept { return thread_.has_value(); }

  /// Has the tracks drained soon. It is a system call, but never blocks.
  void wake() noexcept { sem_post(&doorbell_); }

  /// Waits for the journal thread to bring something about, for as long as that takes. False if
  /// the run is being stopped instead.
  template <class Condition>
  bool wait_until(Condition holds) noexcept {
    wake();
    // The usual wait is short, and not worth showing in the status.
    return sleep_until_true(holds, std::chrono::milliseconds(50)) ||
           master().simulation().timeline.wait({"the recording's disk", Duration::max(), false},
                                               [&](Duration budget) {
                                                 return sleep_until_true(holds, budget);
                                               }) == WaitOutcome::answered;
  }

  /// As wait_until(), but false at once if a tick could be made late.
  template <class Condition>
  bool wait_unless_pacing(Condition holds) noexcept {
    if (master().is_pacing() || has_given_up_waiting_) {
      return false;
    }
    has_given_up_waiting_ = !wait_until(holds);
    return !has_given_up_waiting_;
  }

  // For any other thread, once started. These take a lock.

  /// The first track of that class, or null.
  template <class Kind>
  [[nodiscard]] Kind* find() const {
    for (const auto& track : tracks_) {
      if (auto* found = dynamic_cast<Kind*>(track.get())) {
        return found;
      }
    }
    return nullptr;
  }

  /// Runs `task` on the journal thread, once all that has happened so far has been drained. What it
  /// adds to the batch goes into the file, unless that is closed.
  void post(std::function<void(Batch&)> task);

  void note(RecordedEvent event);

  /// Counts a warning that does not arise on the scheduler thread.
  void warn(std::string kind, std::string name, std::string message);

  /// For whoever cannot wait for is_closed() any longer.
  void warn_of_unclosed_file();

  /// Has the rest written and the file closed. Only the first call counts.
  void finish(RunEnd end);
  [[nodiscard]] bool is_finishing() const { return is_finishing_.load(); }
  [[nodiscard]] bool is_closed() const { return is_closed_.load(); }

  /// Nothing unless the run is recorded.
  [[nodiscard]] std::optional<RecordingStatus> status() const;

  /// The journal's own, which the simulation's notices do not have: `recording_gap`,
  /// `recording_failed`, and those of warn().
  [[nodiscard]] std::vector<WarningCount> warnings() const;

  /// The simulation's, and then those.
  [[nodiscard]] std::vector<WarningCount> all_warnings() const;

  /// For a process that is about to end, even in a signal's handler: gives the newest journal a
  /// second to close its file. The run's reason is `cause`, and then its time and the model.
  static void close_before_dying(std::string_view cause) noexcept;

 private:
  void work();
  void nap(Duration longest);
  void drain(Batch& batch);
  void flush(Batch& batch, const Progress& progress);
  void close(Batch& batch);
  [[nodiscard]] ProgressMark mark_of(const Progress& progress) const;

  const Scenario& scenario_;
  const std::optional<RecordingTarget> target_;
  const bool is_paced_;
  RecordPlan plan_;
  std::vector<SourceFile> source_files_;
  Batch first_;
  std::vector<std::unique_ptr<Track>> tracks_;
  std::unique_ptr<BackgroundWriter> writer_;  ///< Null if there is no file.
  std::string creation_error_;                ///< Why there is none, though the run is recorded.
  std::function<void()> on_closed_;
  bool has_given_up_waiting_ = false;

  mutable std::mutex mutex_;  ///< For these four.
  std::vector<std::function<void(Batch&)>> tasks_;
  std::vector<RecordedEvent> events_;
  std::vector<WarningCount> warnings_;
  RunEnd end_;

  // The journal thread's: what the file has been told.
  std::optional<SimTime> marked_time_;
  std::uint64_t warnings_written_ = 0;

  sem_t doorbell_{};
  std::atomic<bool> is_finishing_{false};
  std::atomic<bool> is_closed_{false};
  std::atomic<bool> is_stopping_{false};
  FixedText cause_of_death_;  ///< Written once, before `is_dying_` is set.
  std::atomic_flag has_cause_of_death_;
  std::atomic<bool> is_dying_{false};
  std::optional<BackgroundThread> thread_;
};

}  // namespace orrery

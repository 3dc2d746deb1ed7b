#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "orrery/run/log.hpp"
#include "orrery/run/run.hpp"

namespace orrery {

class Hold;

struct LoadFailure {
  Error error;
  std::vector<Mistake> mistakes{};

  /// There is at least one mistake.
  static LoadFailure from(const Mistakes& mistakes);

  void write_to(Log& log) const;
};

using LoadOutcome = tl::expected<void, LoadFailure>;

/// Holds the current run, and outlives it. It belongs to the I/O thread.
class Supervisor {
 public:
  Supervisor(Facilities facilities, Log& log) : facilities_(std::move(facilities)), log_(log) {}

  /// Replaces the current run, unless that is executing or the new one is refused.
  void load(RunRequest request, std::function<void(const LoadOutcome&)> done);

  /// Gives up the load that is under way, even if a model is stuck in it.
  void cancel_load();

  /// Makes load() refuse from now on.
  void forbid_loading(std::string reason) { loading_forbidden_ = std::move(reason); }

  /// Ends every run, for good. is_down() tells when their threads have ended.
  void shut_down(std::string reason);
  [[nodiscard]] bool is_shutting_down() const { return shutdown_reason_.has_value(); }
  [[nodiscard]] bool is_down() const {
    return !current_ && !candidate_ && retiring_.empty() && cancelled_.empty();
  }

  /// The process is about to end although it is not down: saves what it can of the current run.
  void abandon();

  /// To be called after each wake, and every few milliseconds.
  void poll(MonotonicTime now);

  [[nodiscard]] const Registry& registry() const { return facilities_.registry; }

  /// Null when nothing is loaded.
  [[nodiscard]] Run* run() const { return current_.get(); }

  /// Changes whenever run() does.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  [[nodiscard]] bool is_loading() const { return static_cast<bool>(load_done_); }

  /// What is written here goes into the current run's file too.
  [[nodiscard]] Log& log() const { return recorded_log_; }

  /// The procedure that has the bench, if any. It outlasts a run.
  std::weak_ptr<Hold> hold;

  /// Called once when a run comes to its end.
  std::function<void(const Run&)> on_ended = [](const Run& /*run*/) {};

 private:
  void poll_current(MonotonicTime now);
  void poll_candidate(MonotonicTime now);
  [[nodiscard]] std::optional<Holdings> taken() const;
  void make_way(MonotonicTime now);
  void ask_current_to_make_way();
  void end_load(const LoadOutcome& outcome);
  void retire(std::unique_ptr<Run> run);

  Facilities facilities_;
  Log& log_;
  mutable TeeLog recorded_log_{log_, [this](const LogEntry& entry) {
                                 if (current_) {
                                   current_->note(entry);
                                 }
                               }};

  std::unique_ptr<Run> current_;
  std::uint64_t generation_ = 0;
  bool end_is_reported_ = false;
  bool stall_is_reported_ = false;

  std::unique_ptr<Run> candidate_;
  std::optional<MonotonicTime> making_way_since_;
  bool has_stopped_current_ = false;  ///< For the candidate's sake.
  std::function<void(const LoadOutcome&)> load_done_;
  std::optional<std::string> loading_forbidden_;

  std::vector<std::unique_ptr<Run>> retiring_;
  std::vector<std::unique_ptr<Run>> cancelled_;  ///< Given up while they were loading.
  std::optional<std::string> shutdown_reason_;
};

}  // namespace orrery

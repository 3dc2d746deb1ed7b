#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <optional>

#include "orrery/core/notices.hpp"
#include "orrery/realtime/canary.hpp"
#include "orrery/realtime/starvation_rule.hpp"
#include "orrery/realtime/system_clock.hpp"

namespace orrery {

/// Its evidence is the cause, in words.
extern const WarningKind not_realtime;

/// Keeps a SCHED_FIFO thread from starving its CPU, by taking its priority away for as long as the
/// StarvationRule says.
///
/// The thread guards itself, in the handler of a timer on its own processor time. No other thread
/// could: there may be one CPU, and no higher priority to be had. That timer wakes no sleeper.
/// RLIMIT_RTTIME would miss threads that fill a CPU by turns, since any sleep resets it.
///
/// Only the guarded thread calls it, unless a function says otherwise.
class PriorityGuard {
 public:
  /// The evidence of `not_realtime` for a thread that was demoted.
  static constexpr std::string_view demotion_cause =
      "it left a CPU no time for other programs, so it gave up SCHED_FIFO until it rested again; "
      "a model is stuck, or the work does not fit in a frame";

  static constexpr std::size_t max_followers = 8;

  /// A thread of another process that works by turns with the guarded one, at a lower priority.
  struct Follower {
    pid_t thread;
    int priority;
    Canary* canary;  ///< On its CPU. Null if that is the guarded thread's.
  };

  PriorityGuard() = default;
  PriorityGuard(const PriorityGuard&) = delete;
  PriorityGuard& operator=(const PriorityGuard&) = delete;
  ~PriorityGuard() { stop(); }

  /// The calling thread has just taken `priority`. False, with errno set, if it cannot be guarded.
  [[nodiscard]] bool start(int priority);

  /// The thread's priority is left alone from now on.
  void stop() noexcept;

  /// Null if the calling thread is not real-time.
  [[nodiscard]] static PriorityGuard* of_this_thread() noexcept;

  [[nodiscard]] int priority() const noexcept { return priority_; }
  [[nodiscard]] int cpu() const noexcept { return cpu_; }
  void set_frame(Duration frame) noexcept { frame_ = frame; }

  /// Makes the follower real-time whenever the guarded thread is. False, with errno set, if the
  /// host refuses.
  [[nodiscard]] bool lead(const Follower& follower) noexcept;

  /// Before that thread ends, as its id may then be given to another.
  void dismiss(pid_t follower) noexcept;

  /// To be called while waiting for a follower, whose processor time does not drive the timer.
  void look_if_due() noexcept;

  /// Warns of the demotions since the last call.
  void report(std::string_view subject, Notices& notices) noexcept {
    if (const auto count = demotions(); count != reported_) {
      notices.warn(not_realtime, subject, {.words = {demotion_cause}}, count - reported_);
      reported_ = count;
    }
  }

  /// For any thread.
  [[nodiscard]] std::uint64_t demotions() const noexcept { return demotions_.load(); }

 private:
  static void on_timer(int signal, siginfo_t* cause, void* context);
  void look() noexcept;
  [[nodiscard]] bool schedule(pid_t thread, int priority) const noexcept;

  int priority_ = 0;
  int cpu_ = 0;
  Canary canary_;
  std::optional<timer_t> timer_;
  std::atomic<Duration> frame_{};
  std::atomic<std::uint64_t> demotions_{0};
  std::uint64_t reported_ = 0;

  /// Keeps the signal's handler from the members below while the thread itself uses them.
  std::atomic<bool> is_busy_{false};
  StarvationRule rule_;
  SystemClock clock_;
  MonotonicTime looked_at_;
  ThreadUsage usage_{};
  bool has_priority_ = true;
  std::array<std::optional<Follower>, max_followers> followers_;
};

}  // namespace orrery

#pragma once

#include <memory>
#include <optional>

#include "orrery/core/clock.hpp"
#include "orrery/core/notices.hpp"
#include "orrery/core/result.hpp"

namespace orrery {

/// An instant may happen now.
struct Release {
  Duration lateness{};  ///< Negative for a head start.
  bool waited = false;  ///< The source had to wait for it, so there is no backlog.
  MonotonicTime due{};
  Duration wake_up_delay{};  ///< How late the last sleep of that wait ended.
  bool resumes = false;      ///< Time has stood still since the instant before.
};

/// An instant's work ended more than a frame after that instant was due.
struct Overrun {
  Duration excess;
  bool ends_run;
};

/// Where a worker's thread runs, if not where the scheduler thread would and just below it.
struct WorkerPlacement {
  std::string name;
  std::optional<int> cpu{};
  std::optional<int> priority{};
  Duration dt{};  ///< The run's, which says how long its work may rightly take.
};

/// What the host has granted a thread that runs models. It is used, and ends, on that thread.
class PacedThread {
 public:
  virtual ~PacedThread() = default;

  /// Is called as the thread is given work. `frame` is the wall time of a tick.
  virtual void review(Duration frame, Notices& notices) noexcept = 0;
};

inline Attempt<> check_speed(double factor) noexcept {
  if (factor >= 1e-6 && factor <= 1e6) {
    return {};
  }
  return refusal("a speed lies between 0.000001 and 1000000; to hold time still, pause");
}

/// Decides when, on the wall clock, the next instant may happen; never what happens in it.
/// Only the scheduler thread calls it.
class TickSource {
 public:
  virtual ~TickSource() = default;

  /// Ends loading, on the thread that will run. This is where to ask things of the host.
  virtual Result<> prepare(Duration /*dt*/, Notices& /*notices*/) { return {}; }

  /// Whether prepare() should succeed. It leaves the thread as it is.
  [[nodiscard]] virtual Result<> check_host() const { return {}; }

  /// As prepare(), for the thread of a worker, which the master paces.
  virtual Result<> prepare_worker(const WorkerPlacement& /*placement*/, Notices& /*notices*/) {
    return {};
  }

  /// As prepare() and after it, on the thread of that number among `bench.threads`, while the
  /// scheduler thread waits. Null if it has been granted nothing. `title` outlasts the result.
  virtual Result<std::unique_ptr<PacedThread>> prepare_thread(std::size_t /*number*/,
                                                              std::string_view /*title*/,
                                                              Notices& /*notices*/) {
    return nullptr;
  }

  /// Nothing outside is touched before an instant's first model. So await() may release an instant
  /// a moment early, for the work up to there; the CostMeter then waits out the rest.
  virtual void allow_head_start() noexcept {}

  /// Simulation time starts to move, or moves again, from `now`.
  virtual void start(SimTime /*now*/) noexcept {}

  /// Simulation time stands still at `now`.
  virtual void stop(SimTime /*now*/) noexcept {}

  /// Waits until `instant` is due. So that requests are served meanwhile, it gives up with nothing
  /// after a millisecond or two, and is then called again. A source that cannot go on throws an
  /// Interruption.
  virtual std::optional<Release> await(SimTime instant) = 0;

  /// The instant that was released does run, rather than the run halting at it. May throw likewise.
  virtual void begin(SimTime /*instant*/) {}

  /// The work of `instant` is done, and `next` follows. Applies the overrun policy.
  virtual std::optional<Overrun> review(SimTime /*instant*/, SimTime /*next*/) noexcept {
    return std::nullopt;
  }

  /// Simulation time has stood still for a HAL wait. Unless the frame has room for it, the
  /// wall-clock anchor moves by as much, so that there is neither an overrun nor a burst.
  virtual void excuse(SimTime /*instant*/, Duration /*waited*/) noexcept {}

  /// Whether a little other work can be done without making `instant` late.
  [[nodiscard]] virtual bool has_time_to_spare(SimTime /*instant*/) noexcept { return true; }

  /// Simulated seconds per wall second, from `now` on.
  virtual Attempt<> set_speed(double factor, SimTime now) noexcept = 0;

  /// Nothing when running flat out.
  [[nodiscard]] virtual std::optional<double> speed() const noexcept { return std::nullopt; }

  /// The wall time of one tick at that speed.
  [[nodiscard]] virtual Duration frame() const noexcept { return {}; }

  /// What it paces by. Null when running flat out.
  [[nodiscard]] virtual Clock* clock() const noexcept { return nullptr; }

  /// The CPU on which the thread was granted SCHED_FIFO, if it was and has never had to give it up.
  /// For any thread, after prepare().
  [[nodiscard]] virtual std::optional<int> realtime_cpu() const noexcept { return std::nullopt; }
};

}  // namespace orrery

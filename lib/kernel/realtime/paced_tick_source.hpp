#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "orrery/realtime/realtime_thread.hpp"
#include "orrery/realtime/second_marks.hpp"
#include "orrery/realtime/spin_margin.hpp"
#include "orrery/sim/tick_source.hpp"

namespace orrery {

/// What to do about an overrun. None of them drops a tick.
enum class OverrunPolicy {
  catch_up,  ///< Run the late instants back to back.
  slip,      ///< Move the wall-clock anchor by the lateness.
  skip,      ///< Move it by whole frames, which keeps the phase.
  stop,      ///< Fail the run.
};

inline constexpr std::array<std::string_view, 4> overrun_policy_names{"catch_up", "slip", "skip",
                                                                      "stop"};

struct RealtimeOptions {
  double speed = 1;  ///< Simulated seconds per wall second.
  OverrunPolicy overrun = OverrunPolicy::catch_up;
  /// The spin margin. Nothing lets it adapt, and zero turns it off.
  std::optional<Duration> spin{};
  /// Nothing paces an ordinary thread.
  std::optional<RealtimeRequest> request = RealtimeRequest{};
  /// Refuse to run, rather than warn, if the host denies the request.
  bool required = false;
  /// Of the threads from 1 on. One that has none here gets the best CPU that is left.
  std::vector<int> thread_cpus{};
};

/// Releases each instant at its deadline, on a real-time thread, and deals with pauses, waits and
/// overruns. A derived class says where on the monotonic clock the deadlines lie.
class PacedTickSource : public TickSource {
 public:
  /// For loading only. Raises `signal` at each whole simulated second, for `width` of wall time.
  void mark_seconds(Signal& signal, Duration width) { marks_.emplace(signal, width); }

  Result<> prepare(Duration dt, Notices& notices) override;
  [[nodiscard]] Result<> check_host() const override;
  Result<> prepare_worker(const WorkerPlacement& placement, Notices& notices) override;
  Result<std::unique_ptr<PacedThread>> prepare_thread(std::size_t number, std::string_view title,
                                                      Notices& notices) override;
  void allow_head_start() noexcept override { allows_head_start_ = !marks_; }
  void excuse(SimTime instant, Duration waited) noexcept override;
  void start(SimTime now) noexcept override;
  void stop(SimTime now) noexcept override;
  std::optional<Release> await(SimTime instant) override;
  void begin(SimTime instant) override;
  std::optional<Overrun> review(SimTime instant, SimTime next) noexcept override;
  [[nodiscard]] bool has_time_to_spare(SimTime instant) noexcept override;
  Attempt<> set_speed(double factor, SimTime now) noexcept override;

  [[nodiscard]] std::optional<double> speed() const noexcept override { return options_.speed; }
  [[nodiscard]] Duration frame() const noexcept override { return frame_; }
  [[nodiscard]] Clock* clock() const noexcept override { return clock_.get(); }
  [[nodiscard]] std::optional<int> realtime_cpu() const noexcept override;

 protected:
  PacedTickSource(const RealtimeOptions& options, std::unique_ptr<Clock> clock);

  [[nodiscard]] virtual MonotonicTime deadline_of(SimTime instant) const noexcept = 0;

  /// Makes `instant` due at `earliest`, or as soon after it as the source can.
  virtual void anchor(SimTime instant, MonotonicTime earliest) noexcept = 0;

  /// HAL waits of this length have taken `instant` past the end of its frame.
  virtual void make_room(SimTime instant, Duration waited) noexcept = 0;

  /// At the present speed, and never so long that adding it to a clock reading overflows.
  [[nodiscard]] Duration on_the_wall(Duration simulated) const noexcept;

 private:
  Result<> promote(std::string_view who, Notices& notices);
  Result<RealtimeThread> promote_thread(std::size_t number);
  Result<> deny(std::string_view who, const Error& denial, Notices& notices) const;
  std::optional<MonotonicTime> wait_until(MonotonicTime deadline,
                                          Duration head_start = {}) noexcept;
  MonotonicTime sleep_until(MonotonicTime wake_up) noexcept;
  bool give_marks_before(SimTime instant) noexcept;
  Duration settle_excess(SimTime instant, MonotonicTime now) noexcept;
  void report_demotions() noexcept;
  void adopt_speed(double factor) noexcept;

  RealtimeOptions options_;
  std::unique_ptr<Clock> clock_;
  std::optional<RealtimeThread> thread_;
  Notices* notices_ = nullptr;
  std::vector<int> taken_cpus_;  ///< By this thread and the others that run models.
  Duration dt_{};
  Duration frame_{};
  SpinMargin margin_;
  std::optional<SecondMarks> marks_;

  bool allows_head_start_ = false;
  bool moving_ = false;
  bool resumes_ = false;
  bool has_waited_ = false;
  Duration wake_up_delay_{};
  Duration excused_{};  ///< The HAL waits of this instant that the anchor has not moved for.
  /// While time stands still: how much of the wait for the next instant was left.
  Duration wait_left_{};
};

}  // namespace orrery

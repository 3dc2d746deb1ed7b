#include "orrery/realtime/paced_tick_source.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/realtime/cpu_pin.hpp"
#include "orrery/realtime/priority_guard.hpp"
#include "orrery/realtime/system_clock.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// Long waits are slept in pieces of this length, and requests are served between them.
constexpr Duration slice = 1ms;

/// Starting answers a request first. This keeps that from making the first instant late.
constexpr Duration run_up = 200us;

/// Enough to serve a request. Short frames settle for a third of their length.
constexpr Duration comfortable_slack = 300us;

/// Enough for an instant to get as far as its first model, with cold caches.
constexpr Duration longest_head_start = 5us;

/// Far enough to mean never, and near enough to be added to a clock reading.
constexpr Duration horizon = Duration::max() / 4;

constexpr std::string_view host_subject = "(host)";

Error required_but(const Error& denial) {
  return {"real time is required, but " + denial.message, Blame::host};
}

Duration scaled(Duration duration, long double factor) {
  const auto count = static_cast<long double>(duration.count()) * factor;
  return count < horizon.count() ? Duration(std::llround(count)) : horizon;
}

class RealtimeModelThread final : public PacedThread {
 public:
  RealtimeModelThread(RealtimeThread thread, std::string_view title)
      : thread_(std::move(thread)), title_(title) {}

  void review(Duration frame, Notices& notices) noexcept override {
    thread_.guard().set_frame(frame);
    thread_.guard().report(title_, notices);
  }

 private:
  RealtimeThread thread_;
  std::string_view title_;
};

}  // namespace

PacedTickSource::PacedTickSource(const RealtimeOptions& options, std::unique_ptr<Clock> clock)
    : options_(options), clock_(std::move(clock)), margin_(options.spin) {}

Result<> PacedTickSource::prepare(Duration dt, Notices& notices) {
  if (const auto checked = check_speed(options_.speed); !checked) {
    return failure(std::string(checked.error()));
  }
  dt_ = dt;
  adopt_speed(options_.speed);
  notices_ = &notices;
  return promote(host_subject, notices);
}

Result<> PacedTickSource::check_host() const {
  if (!options_.request || !options_.required) {
    return {};
  }
  const auto trial = RealtimeThread::promote(*options_.request);
  return trial ? Result<>() : failure(required_but(trial.error()));
}

Result<> PacedTickSource::prepare_worker(const WorkerPlacement& placement, Notices& notices) {
  dt_ = placement.dt;
  adopt_speed(options_.speed);
  if (auto& request = options_.request) {
    // Below the master, so that a worker which never yields cannot keep it from timing out.
    request->priority = placement.priority.value_or(std::max(request->priority - 1, 1));
    request->cpu = placement.cpu ? placement.cpu : request->cpu;
  }
  return promote(placement.name, notices);
}

Result<> PacedTickSource::promote(std::string_view who, Notices& notices) {
  sharpen_timers();
  if (!options_.request) {
    return {};
  }
  auto thread = RealtimeThread::promote(*options_.request);
  if (!thread) {
    return deny(who, thread.error(), notices);
  }
  thread_.emplace(std::move(*thread));
  thread_->guard().set_frame(frame_);
  taken_cpus_ = options_.thread_cpus;
  taken_cpus_.push_back(thread_->cpu());
  return {};
}

Result<std::unique_ptr<PacedThread>> PacedTickSource::prepare_thread(std::size_t number,
                                                                     std::string_view title,
                                                                     Notices& notices) {
  sharpen_timers();
  if (!thread_) {
    return nullptr;
  }
  auto thread = promote_thread(number);
  if (!thread) {
    return deny(title, thread.error(), notices).map([] { return std::unique_ptr<PacedThread>(); });
  }
  return std::make_unique<RealtimeModelThread>(std::move(*thread), title);
}

// Below the scheduler thread, as a worker is.
Result<RealtimeThread> PacedTickSource::promote_thread(std::size_t number) {
  RealtimeRequest request{std::max(options_.request->priority - 1, 1)};
  if (number <= options_.thread_cpus.size()) {
    request.cpu = options_.thread_cpus[number - 1];
    return RealtimeThread::promote(request);
  }
  for (const int cpu : preferred_cpus(KernelFiles())) {
    if (std::ranges::count(taken_cpus_, cpu) == 0) {
      request.cpu = taken_cpus_.emplace_back(cpu);
      return RealtimeThread::promote(request);
    }
  }
  return failure(
      fmt::format("no CPU is left for thread {}; lower bench.threads, or give it one in "
                  "bench.realtime.thread_cpus",
                  number));
}

Result<> PacedTickSource::deny(std::string_view who, const Error& denial, Notices& notices) const {
  if (options_.required) {
    return failure(required_but(denial));
  }
  notices.warn(not_realtime, who, {.words = {notices.keep(denial.message)}});
  return {};
}

void PacedTickSource::start(SimTime now) noexcept {
  anchor(now, clock_->now() + std::max(wait_left_, run_up));
  moving_ = true;
  resumes_ = true;
  excused_ = 0ns;
  if (marks_) {
    marks_->start(now);
  }
}

void PacedTickSource::stop(SimTime now) noexcept {
  report_demotions();
  if (marks_) {
    marks_->fall();
  }
  if (std::exchange(moving_, false)) {
    wait_left_ = std::max(deadline_of(now) - clock_->now(), 0ns);
  }
}

std::optional<Release> PacedTickSource::await(SimTime instant) {
  if (marks_ && !give_marks_before(instant)) {
    return std::nullopt;
  }
  const auto deadline = deadline_of(instant);
  const auto now = wait_until(deadline, allows_head_start_ ? longest_head_start : 0ns);
  if (!now) {
    return std::nullopt;
  }
  return Release{.lateness = *now - deadline,
                 .waited = std::exchange(has_waited_, false),
                 .due = deadline,
                 .wake_up_delay = std::exchange(wake_up_delay_, 0ns),
                 .resumes = std::exchange(resumes_, false)};
}

void PacedTickSource::begin(SimTime instant) {
  if (marks_ && marks_->next() == instant) {
    marks_->rise(clock_->now());
  }
}

/// The time that it then is; or nothing, after one slice of a longer wait. A head start comes out
/// of the spin margin.
std::optional<MonotonicTime> PacedTickSource::wait_until(MonotonicTime deadline,
                                                         Duration head_start) noexcept {
  auto now = clock_->now();
  if (now < deadline) {
    has_waited_ = true;
    const auto margin = margin_.before(deadline);
    const auto wake_up = deadline - margin;
    if (wake_up - now > 2 * slice) {
      sleep_until(now + slice);
      return std::nullopt;
    }
    if (now < wake_up) {
      now = sleep_until(wake_up);
      margin_.note_wake_up(wake_up_delay_);
    }
    if (now < deadline) {
      margin_.note_spin(deadline - now);
      now = clock_->spin_until(deadline - std::min(head_start, margin));
    }
  }
  return now;
}

/// The time that it then is.
MonotonicTime PacedTickSource::sleep_until(MonotonicTime wake_up) noexcept {
  clock_->sleep_until(wake_up);
  const auto now = clock_->now();
  wake_up_delay_ = now - wake_up;
  return now;
}

/// Gives the edges that come before `instant`, each at its time. False while some are left.
bool PacedTickSource::give_marks_before(SimTime instant) noexcept {
  const auto second = marks_->next();
  const auto end = second <= instant
                       ? marks_->end_by(deadline_of(second))
                       : marks_->end_before(std::max(deadline_of(instant), clock_->now()));
  if (end) {
    if (!wait_until(*end)) {
      return false;
    }
    marks_->fall();
  }
  if (second >= instant) {
    return true;
  }
  if (const auto now = wait_until(deadline_of(second))) {
    marks_->rise(*now);
  }
  return false;
}

std::optional<Overrun> PacedTickSource::review(SimTime instant, SimTime next) noexcept {
  report_demotions();
  const auto now = clock_->now();
  const auto excess = settle_excess(instant, now);
  excused_ = 0ns;
  if (excess <= 0ns) {
    return std::nullopt;
  }
  const auto deadline = deadline_of(next);
  if (options_.overrun == OverrunPolicy::slip) {
    anchor(next, now);
    has_waited_ = true;  // The run is on time again, so what made it late is no longer to blame.
  } else if (options_.overrun == OverrunPolicy::skip) {
    const auto frames = (now - deadline + frame_ - 1ns) / frame_;
    anchor(next, deadline + frames * frame_);
  }
  return Overrun{excess, options_.overrun == OverrunPolicy::stop};
}

void PacedTickSource::excuse(SimTime instant, Duration waited) noexcept {
  excused_ += waited;
  settle_excess(instant, clock_->now());
}

/// How far the work of `instant` has run past its frame, once the anchor has moved for its waits.
Duration PacedTickSource::settle_excess(SimTime instant, MonotonicTime now) noexcept {
  const auto excess = now - deadline_of(instant) - frame_;
  const auto shift = excess > 0ns ? std::exchange(excused_, 0ns) : 0ns;
  if (shift > 0ns) {
    make_room(instant, shift);
  }
  return excess - shift;
}

bool PacedTickSource::has_time_to_spare(SimTime instant) noexcept {
  const auto next = marks_ ? std::min(instant, marks_->next()) : instant;
  return deadline_of(next) - clock_->now() > std::min(comfortable_slack, frame_ / 3);
}

Attempt<> PacedTickSource::set_speed(double factor, SimTime now) noexcept {
  return check_speed(factor).map([&] {
    const bool was_moving = moving_;
    stop(now);
    wait_left_ = scaled(wait_left_, options_.speed / static_cast<long double>(factor));
    adopt_speed(factor);
    if (was_moving) {
      start(now);
    }
  });
}

std::optional<int> PacedTickSource::realtime_cpu() const noexcept {
  return thread_ && thread_->guard().demotions() == 0 ? std::optional(thread_->cpu())
                                                      : std::nullopt;
}

void PacedTickSource::report_demotions() noexcept {
  if (thread_ && notices_ != nullptr) {
    thread_->guard().report(host_subject, *notices_);
  }
}

Duration PacedTickSource::on_the_wall(Duration simulated) const noexcept {
  return scaled(simulated, 1.0L / options_.speed);
}

void PacedTickSource::adopt_speed(double factor) noexcept {
  options_.speed = factor;
  frame_ = std::max(on_the_wall(dt_), 1ns);
  margin_.set_frame(frame_);
  if (thread_) {
    thread_->guard().set_frame(frame_);
  }
}

}  // namespace orrery

#include "orrery/realtime/priority_guard.hpp"

#include <algorithm>
#include <cerrno>
#include <tuple>
#include <utility>

#include <sched.h>
#include <unistd.h>

namespace orrery {
namespace {

constexpr Duration look_interval = std::chrono::milliseconds(20);

/// Debuggers pass it on without stopping, and neither profilers nor the JVM use it.
constexpr int timer_signal = SIGVTALRM;

thread_local PriorityGuard* guard_of_this_thread = nullptr;

}  // namespace

const WarningKind not_realtime{
    "not_realtime", [](std::string_view /*subject*/, const Evidence& evidence) {
      return "this run is paced, but not real-time: " + std::string(evidence.words[0]);
    }};

bool PriorityGuard::start(int priority) {
  priority_ = priority;
  cpu_ = sched_getcpu();
  looked_at_ = clock_.now();
  usage_ = clock_.usage().value_or(usage_);

  struct sigaction action {};
  action.sa_sigaction = on_timer;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigaction(timer_signal, &action, nullptr);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, timer_signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = timer_signal;
  event.sigev_value.sival_ptr = this;
  event._sigev_un._tid = gettid();  // glibc 2.36 lacks the name sigev_notify_thread_id.
  timer_t timer{};
  if (!canary_.start(cpu_) || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) {
    return false;
  }
  timer_ = timer;
  guard_of_this_thread = this;
  const timespec interval{.tv_nsec = look_interval.count()};
  const itimerspec periodic{.it_interval = interval, .it_value = interval};
  return timer_settime(timer, 0, &periodic, nullptr) == 0;
}

void PriorityGuard::stop() noexcept {
  is_busy_ = true;
  if (const auto timer = std::exchange(timer_, std::nullopt)) {
    timer_delete(*timer);
  }
  if (guard_of_this_thread == this) {
    guard_of_this_thread = nullptr;
  }
}

PriorityGuard* PriorityGuard::of_this_thread() noexcept {
  return guard_of_this_thread;
}

bool PriorityGuard::lead(const Follower& follower) noexcept {
  is_busy_ = true;
  auto* place = std::ranges::find(followers_, false, &std::optional<Follower>::has_value);
  errno = place == followers_.end() ? EAGAIN : errno;
  const bool is_granted = place != followers_.end() && schedule(follower.thread, follower.priority);
  if (is_granted) {
    *place = follower;
  }
  is_busy_ = false;
  return is_granted;
}

void PriorityGuard::dismiss(pid_t follower) noexcept {
  is_busy_ = true;
  for (auto& place : followers_) {
    if (place && place->thread == follower) {
      place.reset();
    }
  }
  is_busy_ = false;
}

void PriorityGuard::look_if_due() noexcept {
  if (!is_busy_.exchange(true)) {
    look();
    is_busy_ = false;
  }
}

void PriorityGuard::on_timer(int /*signal*/, siginfo_t* cause, void* /*context*/) {
  if (cause->si_code == SI_TIMER) {
    const int error = errno;
    static_cast<PriorityGuard*>(cause->si_value.sival_ptr)->look_if_due();
    errno = error;
  }
}

void PriorityGuard::look() noexcept {
  const auto now = clock_.now();
  // The kernel checks the timer only at its own ticks, so an interval may be a little short.
  if (now - looked_at_ < look_interval / 2) {
    return;
  }
  const auto before = std::exchange(usage_, clock_.usage().value_or(usage_));
  bool cpus_are_shared = canary_.has_run();
  for (const auto& follower : followers_) {
    cpus_are_shared &= !follower || follower->canary == nullptr || follower->canary->has_run();
  }
  rule_.set_frame(frame_);
  const bool is_allowed = rule_.allows_priority({.length = now - std::exchange(looked_at_, now),
                                                 .cpu_time = usage_.cpu_time - before.cpu_time,
                                                 .has_slept = usage_.blocks != before.blocks,
                                                 .others_have_run = cpus_are_shared});
  if (std::exchange(has_priority_, is_allowed) == is_allowed) {
    return;
  }
  demotions_ += is_allowed ? 0 : 1;
  // In this order a follower is never above the thread that guards it.
  if (is_allowed && !schedule(0, priority_)) {
    return;
  }
  for (const auto& follower : followers_) {
    std::ignore = follower && schedule(follower->thread, follower->priority);
  }
  if (!is_allowed) {
    std::ignore = schedule(0, priority_);
  }
}

/// Gives the thread that priority, or none while the guarded thread is demoted.
bool PriorityGuard::schedule(pid_t thread, int priority) const noexcept {
  const sched_param parameters{.sched_priority = has_priority_ ? priority : 0};
  const int policy = has_priority_ ? SCHED_FIFO : SCHED_OTHER;
  return sched_setscheduler(thread, policy | SCHED_RESET_ON_FORK, &parameters) == 0;
}

}  // namespace orrery

// POSIX timers, alarms and timerfds.

#include "timers.hpp"

#include <sys/timerfd.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "failure.hpp"
#include "files.hpp"
#include "signals.hpp"

namespace orrery::hosted {
namespace {

struct Timer {
  bool is_used = false;
  clockid_t clock = CLOCK_MONOTONIC;
  Time deadline = never;
  Time period = 0;
  sigevent event{};
  File* file = nullptr;        ///< It tells that, and sends no signal.
  std::uint64_t unseen = 0;    ///< Expiries that have not been read, or that no signal has told of.
  int overruns = 0;            ///< Those of the last signal.
  bool has_signalled = false;  ///< And its signal has not been seen to be taken.
  int taker = 0;               ///< The thread that has it, or 0 for the process.
};

/// The first is that of alarm() and setitimer().
std::array<Timer, 1024> all_timers;
std::size_t timers_in_use = 1;

Timer* add_timer(clockid_t clock) {
  if (!tells_time(clock)) {
    fail_as_uncovered("on a clock of processor time");
  }
  auto* timer = std::ranges::find(all_timers, false, &Timer::is_used);
  if (timer == all_timers.end()) {
    fail_as_uncovered("for more than 1023 timers");
  }
  timers_in_use = std::max<std::size_t>(timers_in_use, timer - all_timers.data() + 1);
  *timer = {.is_used = true, .clock = clock};
  return timer;
}

int id_of(const Timer& timer) {
  return static_cast<int>(&timer - all_timers.data());
}

Timer* find_timer(int id) {
  const bool exists = id > 0 && id < std::ssize(all_timers) && all_timers[id].is_used;
  return exists && all_timers[id].file == nullptr ? &all_timers[id] : nullptr;
}

bool is_signal_pending(const Timer& timer) {
  const auto* thread = find_thread(timer.taker);
  return timer.has_signalled && thread != nullptr && is_pending(*thread, timer.event.sigev_signo);
}

/// A timer has at most one signal pending. Further expiries are its overruns.
void signal_expiry(Timer& timer, Time count) {
  const auto& event = timer.event;
  if (event.sigev_notify == SIGEV_NONE || is_signal_pending(timer)) {
    return;
  }
  timer.unseen = 0;
  timer.overruns = static_cast<int>(count - 1);
  siginfo_t info{.si_signo = event.sigev_signo,
                 .si_code = id_of(timer) == 0 ? SI_KERNEL : SI_TIMER};
  info.si_timerid = id_of(timer);
  info.si_overrun = timer.overruns;
  info.si_value = event.sigev_value;
  auto* thread = event.sigev_notify == SIGEV_THREAD_ID ? find_thread(event._sigev_un._tid)
                                                       : taker_of(info.si_signo);
  timer.has_signalled = true;
  timer.taker = thread != nullptr ? thread->id : 0;
  if (thread != nullptr) {
    signal_thread(*thread, info);
  } else if (event.sigev_notify != SIGEV_THREAD_ID) {
    signal_process(info);
  }
}

Timer* find_timer_of(const File& file) {
  const auto timers = std::span(all_timers).first(timers_in_use);
  const auto found = std::ranges::find(timers, &file, &Timer::file);
  return found != timers.end() ? &*found : nullptr;
}

long get_timer(const Timer* timer, itimerspec* setting) {
  if (timer != nullptr && setting != nullptr) {
    *setting = {to_timespec(timer->period),
                to_timespec(timer->deadline != never ? left_until(timer->deadline) : 0)};
  }
  return timer != nullptr ? 0 : -EINVAL;
}

long set_timer(Timer* timer, int flags, const itimerspec* setting, itimerspec* former) {
  if (timer == nullptr || !is_valid(&setting->it_value) || !is_valid(&setting->it_interval)) {
    return -EINVAL;
  }
  const auto [period, first] = *setting;
  get_timer(timer, former);
  timer->period = to_time(period);
  timer->deadline = to_time(first) == 0            ? never
                    : (flags & TIMER_ABSTIME) != 0 ? at(timer->clock, &first)
                                                   : after(&first);
  timer->unseen = 0;
  note_deadline(timer->deadline);
  if (timer->file != nullptr) {
    timer->file->change();
  }
  return 0;
}

long create_timer(clockid_t clock, const sigevent* event, int* id) {
  if (event != nullptr && event->sigev_notify != SIGEV_NONE && !is_signal(event->sigev_signo)) {
    return -EINVAL;
  }
  auto* timer = add_timer(clock);
  *id = id_of(*timer);
  timer->event = event != nullptr ? *event : sigevent{{.sival_int = *id}, SIGALRM, SIGEV_SIGNAL};
  return 0;
}

long delete_timer(int id) {
  auto* timer = find_timer(id);
  if (timer == nullptr) {
    return -EINVAL;
  }
  *timer = {};
  return 0;
}

long count_overruns(int id) {
  auto* timer = find_timer(id);
  if (timer == nullptr) {
    return -EINVAL;
  }
  return timer->has_signalled && !is_signal_pending(*timer) ? take_overruns(id) : timer->overruns;
}

long set_interval_timer(int which, const itimerval* setting, itimerval* former) {
  if (which != ITIMER_REAL) {
    fail_as_uncovered("on a clock of processor time");
  }
  itimerspec before{};
  get_timer(all_timers.data(), &before);
  if (setting != nullptr) {
    const itimerspec wanted{to_timespec(to_time(setting->it_interval)),
                            to_timespec(to_time(setting->it_value))};
    set_timer(all_timers.data(), 0, &wanted, nullptr);
  }
  if (former != nullptr) {
    *former = {to_timeval(to_time(before.it_interval)), to_timeval(to_time(before.it_value))};
  }
  return 0;
}

long set_alarm(unsigned seconds) {
  const itimerval setting{.it_value = {seconds, 0}};
  itimerval former{};
  set_interval_timer(ITIMER_REAL, &setting, &former);
  const auto left = to_time(former.it_value);
  return left > 0 ? std::max<Time>((left + second / 2) / second, 1) : 0;
}

class TimerFile final : public File {
 public:
  static constexpr Kind own_kind = Kind::timer;

  explicit TimerFile(clockid_t clock) : File(own_kind), timer(*add_timer(clock)) {
    timer.file = this;
  }

  [[nodiscard]] bool is_readable() const override { return timer.unseen > 0; }

  long read(Transfer& transfer) override {
    if (transfer.size() < sizeof timer.unseen) {
      return -EINVAL;
    }
    if (const auto error = await_input(transfer)) {
      return error;
    }
    const auto count = std::exchange(timer.unseen, 0);
    change();
    return static_cast<long>(transfer.scatter(0, bytes_of(count)));
  }

  Timer& timer;
};

Timer* timer_of(int descriptor) {
  auto* file = file_of<TimerFile>(descriptor);
  return file != nullptr ? &file->timer : nullptr;
}

}  // namespace

void remind(File& file, Time time) {
  auto* timer = find_timer_of(file);
  timer = timer != nullptr ? timer : add_timer(CLOCK_MONOTONIC);
  timer->file = &file;
  note_deadline(timer->deadline = time);
}

void end_timer_of(const File& file) {
  if (auto* timer = find_timer_of(file)) {
    *timer = {};
  }
}

Time fire_timers() {
  auto next = never;
  for (auto& timer : std::span(all_timers).first(timers_in_use)) {
    if (timer.deadline <= now) {
      const auto count = timer.period > 0 ? (now - timer.deadline) / timer.period + 1 : 1;
      timer.deadline = timer.period > 0 ? timer.deadline + count * timer.period : never;
      timer.unseen += count;
      if (timer.file != nullptr) {
        timer.file->on_time();
      } else {
        signal_expiry(timer, count);
      }
    }
    next = std::min(next, timer.deadline);
  }
  return next;
}

int take_overruns(int timer_id) {
  auto* timer = find_timer(timer_id);
  if (timer == nullptr) {
    return 0;
  }
  timer->has_signalled = false;
  return timer->overruns += static_cast<int>(std::exchange(timer->unseen, 0));
}

void serve_timers() {
  all_timers[0] = {.is_used = true, .event = {{}, SIGALRM, SIGEV_SIGNAL}};
  serve(SYS_timer_create, create_timer);
  serve(SYS_timer_delete, delete_timer);
  serve(SYS_timer_getoverrun, count_overruns);
  serve(
      SYS_timer_gettime,
      +[](int id, itimerspec* setting) { return get_timer(find_timer(id), setting); });
  serve(
      SYS_timer_settime, +[](int id, int flags, const itimerspec* setting, itimerspec* former) {
        return set_timer(find_timer(id), flags, setting, former);
      });

  serve(SYS_alarm, set_alarm);
  serve(SYS_setitimer, set_interval_timer);
  serve(
      SYS_getitimer,
      +[](int which, itimerval* setting) { return set_interval_timer(which, nullptr, setting); });

  serve(
      SYS_timerfd_create,
      +[](clockid_t clock, int flags) { return open_file(create<TimerFile>(clock), flags); });
  serve(
      SYS_timerfd_gettime,
      +[](int file, itimerspec* setting) { return get_timer(timer_of(file), setting); });
  serve(
      SYS_timerfd_settime, +[](int file, int flags, const itimerspec* setting, itimerspec* former) {
        return set_timer(timer_of(file), flags, setting, former);
      });
}

}  // namespace orrery::hosted

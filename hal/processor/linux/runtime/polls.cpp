// poll, select and epoll: look without waiting, wait in simulation time, and look again.

#include <sys/epoll.h>
#include <sys/select.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "failure.hpp"
#include "files.hpp"
#include "signals.hpp"

namespace orrery::hosted {
namespace {

/// A file of the runtime's in an epoll. Its eventfd is always ready, so the kernel is told to watch
/// it only for what is true of the file now. The kernel's event carries this entry's address.
struct Watch {
  int epoll = -1;
  int descriptor = -1;
  epoll_event asked{};
  bool is_armed = true;  ///< One with EPOLLONESHOT is not, once it has been reported.
};

std::array<Watch, 1024> all_watches;
std::span<Watch> watches;

unsigned events_of(const Watch& watch) {
  const auto* file = file_of(watch.descriptor);
  return watch.is_armed && file != nullptr ? file->events() & watch.asked.events : 0;
}

long tell_kernel(int operation, Watch& watch) {
  const auto events = events_of(watch) != 0 ? EPOLLIN : 0U;
  epoll_event event{events | (watch.asked.events & EPOLLET), {&watch}};
  return kernel(SYS_epoll_ctl, watch.epoll, operation, watch.descriptor, &event);
}

/// As poll without a time-out.
long look_at(std::span<pollfd> wanted) {
  auto ready = kernel(SYS_poll, wanted.data(), wanted.size(), 0);
  for (auto& one : ready < 0 ? std::span<pollfd>() : wanted) {
    if (auto* file = file_of(one.fd)) {
      file->is_polled = true;
      ready -= one.revents != 0 ? 1 : 0;
      one.revents = static_cast<short>(file->events() & one.events);
      ready += one.revents != 0 ? 1 : 0;
    }
  }
  return ready;
}

/// `ask` gives how many are ready, or an error.
template <class Ask>
long await_any(std::span<pollfd> wanted, Time deadline, const std::uint64_t* mask, Ask ask) {
  const TemporaryMask temporary(mask);
  long ready = ask();
  if (ready > 0) {
    spend();  // A loop may poll a descriptor that is always ready.
  }
  for (auto woken = Woken::by_event; ready == 0 && woken == Woken::by_event;) {
    running->polled = wanted;
    woken = wait(&running->polled, deadline);
    running->polled = {};
    ready = ask();
    ready = ready == 0 && woken == Woken::by_signal ? -EINTR : ready;
  }
  return temporary.end(ready);
}

long poll_until(pollfd* wanted, std::size_t count, Time deadline, const std::uint64_t* mask) {
  return await_any({wanted, count}, deadline, mask, [=] { return look_at({wanted, count}); });
}

long poll_for(pollfd* wanted, std::size_t count, int milliseconds) {
  return poll_until(wanted, count, after_milliseconds(milliseconds), nullptr);
}

long poll_with_mask(pollfd* wanted, std::size_t count, const timespec* timeout,
                    const std::uint64_t* mask) {
  return is_valid(timeout) ? poll_until(wanted, count, after(timeout), mask) : -EINVAL;
}

using Sets = std::array<fd_set*, 3>;

constexpr std::array<short, 3> asked_by_set{POLLIN, POLLOUT, POLLPRI};
constexpr std::array<short, 3> counted_in_set{POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR,
                                              POLLPRI};

long select_until(int limit, const Sets& sets, Time deadline, const std::uint64_t* mask) {
  std::array<pollfd, FD_SETSIZE> room;
  std::size_t count = 0;
  for (int descriptor = 0; descriptor < std::min(limit, FD_SETSIZE); ++descriptor) {
    int events = 0;
    for (std::size_t set = 0; set < sets.size(); ++set) {
      events |= sets[set] != nullptr && FD_ISSET(descriptor, sets[set]) ? asked_by_set[set] : 0;
    }
    room[count] = {descriptor, static_cast<short>(events)};
    count += events != 0 ? 1 : 0;
  }
  const auto wanted = std::span(room).first(count);
  const auto counts_in = [](const pollfd& one, std::size_t set) {
    return (one.events & asked_by_set[set]) != 0 && (one.revents & counted_in_set[set]) != 0;
  };
  const auto count_ready = [&]() -> long {
    long ready = std::min(look_at(wanted), 0L);
    for (auto& one : wanted) {
      const int sets_of_one = counts_in(one, 0) + counts_in(one, 1) + counts_in(one, 2);
      if (one.revents == POLLNVAL) {
        return -EBADF;
      }
      // A hang-up counts in no set but the first, and poll would report it for ever.
      one.fd = sets_of_one == 0 && one.revents != 0 ? ~one.fd : one.fd;
      ready += sets_of_one;
    }
    return ready;
  };
  const auto ready = limit < 0 ? -EINVAL : await_any(wanted, deadline, mask, count_ready);
  for (const auto& one : ready < 0 ? std::span<pollfd>() : wanted) {
    for (std::size_t set = 0; set < sets.size(); ++set) {
      if (sets[set] != nullptr && !counts_in(one, set)) {
        FD_CLR(std::max(one.fd, ~one.fd), sets[set]);
      }
    }
  }
  return ready;
}

long select_for(int limit, fd_set* reads, fd_set* writes, fd_set* errors, timeval* timeout) {
  const auto deadline = after(timeout);
  const auto ready = select_until(limit, {reads, writes, errors}, deadline, nullptr);
  if (timeout != nullptr) {
    *timeout = to_timeval(left_until(deadline));
  }
  return ready;
}

long select_with_mask(int limit, fd_set* reads, fd_set* writes, fd_set* errors, timespec* timeout,
                      const std::uint64_t* const* mask) {
  if (!is_valid(timeout)) {
    return -EINVAL;
  }
  const auto deadline = after(timeout);
  const auto ready =
      select_until(limit, {reads, writes, errors}, deadline, mask != nullptr ? *mask : nullptr);
  if (timeout != nullptr) {
    *timeout = to_timespec(left_until(deadline));
  }
  return ready;
}

long change_watch(int epoll, int operation, int descriptor, const epoll_event* asked) {
  const auto find = [](int its_epoll, int its_descriptor) {
    return std::ranges::find_if(all_watches, [=](const Watch& watch) {
      return watch.epoll == its_epoll && watch.descriptor == its_descriptor;
    });
  };
  auto* watch = find(epoll, descriptor);
  if ((watch == all_watches.end()) != (operation == EPOLL_CTL_ADD)) {
    return operation == EPOLL_CTL_ADD ? -EEXIST : -ENOENT;
  }
  if (operation == EPOLL_CTL_ADD && (watch = find(-1, -1)) == all_watches.end()) {
    fail_as_uncovered("for more than 1024 devices, sockets, timers and queues");
  }
  watches = {all_watches.data(),
             std::max<std::size_t>(watches.size(), watch - all_watches.data() + 1)};
  file_of(descriptor)->is_polled = true;
  *watch = {epoll, descriptor, operation != EPOLL_CTL_DEL ? *asked : epoll_event{}};
  const auto error = tell_kernel(operation, *watch);
  if (error != 0 || operation == EPOLL_CTL_DEL) {
    *watch = {};
  }
  return error;
}

long change_epoll(int epoll, int operation, int descriptor, const epoll_event* asked) {
  const auto error = file_of(descriptor) != nullptr
                         ? change_watch(epoll, operation, descriptor, asked)
                         : forward();
  wake_pollers();
  return error;
}

long take_events(int epoll, epoll_event* events, int most) {
  const auto count = kernel(SYS_epoll_wait, epoll, events, most, 0);
  for (auto& event : std::span(events, std::max(count, 0L))) {
    const auto offset = event.data.u64 - reinterpret_cast<std::uintptr_t>(all_watches.data());
    if (offset < sizeof all_watches) {
      auto& watch = all_watches[offset / sizeof(Watch)];
      event = {events_of(watch), watch.asked.data};
      if ((watch.asked.events & EPOLLONESHOT) != 0) {
        watch.is_armed = false;
        tell_kernel(EPOLL_CTL_MOD, watch);
      }
    }
  }
  return count;
}

long epoll_until(int epoll, void* events, int most, Time deadline, const std::uint64_t* mask) {
  pollfd wanted{epoll, POLLIN};
  return await_any({&wanted, 1}, deadline, mask,
                   [=] { return take_events(epoll, static_cast<epoll_event*>(events), most); });
}

long epoll_with_mask(int epoll, void* events, int most, int milliseconds,
                     const std::uint64_t* mask) {
  return epoll_until(epoll, events, most, after_milliseconds(milliseconds), mask);
}

}  // namespace

/// It looks for them, as that costs less than waking them to look.
void wake_pollers() {
  for (auto& thread : threads()) {
    if (thread.awaited == &thread.polled && look_at(thread.polled) != 0) {
      make_ready(thread);
    }
  }
}

void update_watches(const File& file) {
  for (auto& watch : watches) {
    if (file_of(watch.descriptor) == &file) {
      tell_kernel(EPOLL_CTL_MOD, watch);
    }
  }
}

void end_watches(int descriptor) {
  for (auto& watch : watches) {
    if (watch.descriptor == descriptor || watch.epoll == descriptor) {
      tell_kernel(EPOLL_CTL_DEL, watch);
      watch = {};
    }
  }
}

void serve_polls() {
  serve(SYS_poll, poll_for);
  serve(SYS_ppoll, poll_with_mask);
  serve(SYS_select, select_for);
  serve(SYS_pselect6, select_with_mask);
  serve(SYS_epoll_ctl, change_epoll);
  serve(SYS_epoll_pwait, epoll_with_mask);
  serve(
      SYS_epoll_wait, +[](int epoll, void* events, int most, int milliseconds) {
        return epoll_with_mask(epoll, events, most, milliseconds, nullptr);
      });
  serve(
      SYS_epoll_pwait2,
      +[](int epoll, void* events, int most, const timespec* timeout, const std::uint64_t* mask) {
        return is_valid(timeout) ? epoll_until(epoll, events, most, after(timeout), mask) : -EINVAL;
      });
}

}  // namespace orrery::hosted

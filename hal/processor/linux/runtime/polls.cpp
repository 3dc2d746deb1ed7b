// poll, select and epoll: ask the kernel without waiting, wait in simulation time, and ask again.

#include <sys/select.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "files.hpp"
#include "signals.hpp"

namespace orrery::hosted {
namespace {

/// `ask` gives how many are ready, or an error.
template <class Ask>
long await_any(std::span<pollfd> wanted, Time deadline, const std::uint64_t* mask, Ask ask) {
  for (const auto& one : wanted) {
    begin_to_poll(one.fd);
  }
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
  return await_any({wanted, count}, deadline, mask,
                   [=] { return kernel(SYS_poll, wanted, count, 0); });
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
constexpr std::array<short, 3> counted_in_set{POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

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
  long ready = limit < 0 ? -EINVAL : poll_until(wanted.data(), count, deadline, mask);
  if (ready < 0 || std::ranges::count(wanted, POLLNVAL, &pollfd::revents) > 0) {
    return ready < 0 ? ready : -EBADF;
  }
  ready = 0;
  for (const auto& one : wanted) {
    for (std::size_t set = 0; set < sets.size(); ++set) {
      if ((one.events & asked_by_set[set]) != 0 && (one.revents & counted_in_set[set]) != 0) {
        ++ready;
      } else if (sets[set] != nullptr) {
        FD_CLR(one.fd, sets[set]);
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

long change_epoll(int /*epoll*/, int /*operation*/, int descriptor) {
  begin_to_poll(descriptor);
  const auto result = forward();
  wake_pollers();
  return result;
}

long epoll_until(int epoll, void* events, int most, Time deadline, const std::uint64_t* mask) {
  pollfd wanted{epoll, POLLIN};
  return await_any({&wanted, 1}, deadline, mask,
                   [=] { return kernel(SYS_epoll_wait, epoll, events, most, 0); });
}

long epoll_with_mask(int epoll, void* events, int most, int milliseconds, const std::uint64_t* mask) {
  return epoll_until(epoll, events, most, after_milliseconds(milliseconds), mask);
}

}  // namespace

void serve_polls() {
  serve(SYS_poll, poll_for);
  serve(SYS_ppoll, poll_with_mask);
  serve(SYS_select, select_for);
  serve(SYS_pselect6, select_with_mask);
  serve(SYS_epoll_ctl, change_epoll);
  serve(SYS_epoll_pwait, epoll_with_mask);
  serve(SYS_epoll_wait, +[](int epoll, void* events, int most, int milliseconds) {
    return epoll_with_mask(epoll, events, most, milliseconds, nullptr);
  });
  serve(SYS_epoll_pwait2,
        +[](int epoll, void* events, int most, const timespec* timeout, const std::uint64_t* mask) {
          return is_valid(timeout) ? epoll_until(epoll, events, most, after(timeout), mask) : -EINVAL;
        });
}

}  // namespace orrery::hosted

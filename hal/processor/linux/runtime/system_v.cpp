// System V's queues and semaphores stay in the kernel, which is asked with IPC_NOWAIT.

#include <sys/msg.h>
#include <sys/sem.h>

#include "calls.hpp"
#include "clocks.hpp"

namespace orrery::hosted {
namespace {

constexpr char any_change{};
constexpr std::size_t most_operations = 500;  // SEMOPM

/// `not_yet` is what `attempt` gives when the call would wait.
template <class Attempt>
long keep_trying(long not_yet, Time deadline, Attempt attempt) {
  for (;;) {
    if (const long result = attempt(); result != not_yet) {
      wake(&any_change);
      return result;
    }
    if (const auto woken = wait(&any_change, deadline); woken != Woken::by_event) {
      return woken == Woken::by_signal ? -EINTR : not_yet;
    }
  }
}

Time deadline_by(int flags) {
  return (flags & IPC_NOWAIT) != 0 ? now : never;
}

long send_to_queue(int queue, const void* message, std::size_t size, int flags) {
  return keep_trying(-EAGAIN, deadline_by(flags),
                     [=] { return kernel(SYS_msgsnd, queue, message, size, flags | IPC_NOWAIT); });
}

long receive_from_queue(int queue, void* message, std::size_t size, long type, int flags) {
  return keep_trying(-ENOMSG, deadline_by(flags), [=] {
    return kernel(SYS_msgrcv, queue, message, size, type, flags | IPC_NOWAIT);
  });
}

long operate(int set, const sembuf* operations, std::size_t count, const timespec* timeout) {
  if (count > most_operations || !is_valid(timeout)) {
    return count > most_operations ? -E2BIG : -EINVAL;
  }
  std::array<sembuf, most_operations> copies;
  int flags = 0;
  for (std::size_t index = 0; index < count; ++index) {
    copies[index] = operations[index];
    flags |= std::exchange(copies[index].sem_flg, copies[index].sem_flg | IPC_NOWAIT);
  }
  return keep_trying(-EAGAIN, std::min(deadline_by(flags), after(timeout)),
                     [&] { return kernel(SYS_semop, set, copies.data(), count); });
}

long control() {
  wake(&any_change);
  return forward();
}

}  // namespace

void serve_system_v() {
  serve(SYS_msgsnd, send_to_queue);
  serve(SYS_msgrcv, receive_from_queue);
  serve(SYS_semtimedop, operate);
  serve(SYS_semop, +[](int set, const sembuf* operations, std::size_t count) {
    return operate(set, operations, count, nullptr);
  });
  serve(SYS_msgctl, control);
  serve(SYS_semctl, control);
}

}  // namespace orrery::hosted

// System V's queues and semaphores stay in the kernel, which is asked with IPC_NOWAIT.

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "session.hpp"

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

/// The host's times and process ids would differ from run to run.
long control_queue(int /*queue*/, int command, msqid_ds* state) {
  wake(&any_change);
  const auto result = forward();
  if (result == 0 && command == IPC_STAT) {
    state->msg_stime = state->msg_rtime = state->msg_ctime = setup.date_of_files / second;
    state->msg_lspid = state->msg_lrpid = process_id;
  }
  return result;
}

long control_semaphores(int /*set*/, int /*number*/, int command, semid_ds* state) {
  wake(&any_change);
  const auto result = forward();
  if (result == 0 && command == IPC_STAT) {
    state->sem_ctime = setup.date_of_files / second;
    state->sem_otime =
        state->sem_otime != 0 ? state->sem_ctime : 0;  // It tells that the set is ready.
  }
  return result > 0 && command == GETPID ? process_id : result;
}

long control_memory(int /*segment*/, int command, shmid_ds* state) {
  const auto result = forward();
  if (result == 0 && command == IPC_STAT) {
    state->shm_atime = state->shm_dtime = state->shm_ctime = setup.date_of_files / second;
    state->shm_cpid = state->shm_lpid = process_id;
  }
  return result;
}

}  // namespace

void serve_system_v() {
  serve(SYS_msgsnd, send_to_queue);
  serve(SYS_msgrcv, receive_from_queue);
  serve(SYS_semtimedop, operate);
  serve(
      SYS_semop, +[](int set, const sembuf* operations, std::size_t count) {
        return operate(set, operations, count, nullptr);
      });
  serve(SYS_msgctl, control_queue);
  serve(SYS_semctl, control_semaphores);
  serve(SYS_shmctl, control_memory);
}

}  // namespace orrery::hosted

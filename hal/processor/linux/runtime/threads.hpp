// The program's threads are real, and take turns as on one processor: the highest priority runs,
// and among equals the one that has been ready longest. All others stand in a system call.
// So nothing in the runtime needs a lock, and the program does the same each time.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <span>

#include <poll.h>
#include <ucontext.h>

#include "kernel.hpp"

namespace orrery::hosted {

/// Nanoseconds since the computer's boot.
using Time = std::int64_t;

inline constexpr Time never = INT64_MAX;
inline constexpr Time microsecond = 1000;
inline constexpr Time millisecond = 1000 * microsecond;
inline constexpr Time second = 1000 * millisecond;

/// The program's own id, whatever the host's is. Linux gives none so high, so a thread can be found
/// by either of its two ids: the C library has the host's from the kernel.
inline constexpr int process_id = 5'000'001;

inline constexpr std::size_t max_threads = 1024;

enum class Woken : std::uint8_t { by_event, by_deadline, by_signal };

inline constexpr std::size_t signal_stack_size = 0x100000;

/// A system call of the program's.
struct Call {
  long number;
  Arguments arguments;
  /// The signals that the program has the thread block. A shortcut asks only when that matters.
  std::optional<std::uint64_t> mask;
  ucontext_t* context;  ///< Null if it has come by a shortcut.
  bool holds_signals;   ///< None is delivered before it returns. A shortcut begins without.
};

struct Thread {
  enum class State : std::uint8_t { unused, ready, waiting };

  State state = State::unused;
  Woken woken = Woken::by_event;
  bool may_have_signal = false;
  int priority = 0;         ///< Its own, or that of a thread which waits for its lock.
  std::uint64_t order = 0;  ///< Of becoming ready, or of beginning to wait.
  const void* awaited = nullptr;
  Time deadline = never;

  // More about what it waits for.
  std::span<pollfd> polled{};
  std::uint64_t awaited_bits = 0;  ///< Of a futex, or signals.
  const std::uint32_t* awaited_futex = nullptr;
  void* request = nullptr;      ///< What the thread that wakes it is to do for it.
  bool lends_priority = false;  ///< To the owner of that futex.

  int id = 0;
  int host_id = 0;
  int policy = 0;
  int own_priority = 0;
  std::uint32_t turn = 0;  ///< The futex that it sleeps on while another runs.
  Call* call = nullptr;    ///< The one that is being served.
  long last_call = -1;
  int* id_to_clear = nullptr;      ///< When it ends, for those who join it.
  void* stack = nullptr;           ///< For signals, so that the program's holds nothing of ours.
  std::span<siginfo_t> signals{};  ///< Sent to it while it stood still.
  std::uint64_t pending = 0;       ///< Those that the kernel held for it, when it last ran.
};

extern Thread* running;
extern Time now;
extern Time time_spent;  ///< By spend().

/// Makes it `running`.
void let_run(Thread& thread);

/// Including some that are unused.
std::span<Thread> threads();

/// It is ready, and like the running thread. Null if there are too many.
Thread* add_thread();

/// Either id will do, and 0 means the running thread.
Thread* find_thread(int id);

/// The one that would run first of those for which `holds` is true, or null.
template <class Holds>
Thread* first_thread(Holds holds) {
  Thread* first = nullptr;
  for (auto& thread : threads()) {
    if (holds(thread) && (first == nullptr || thread.priority > first->priority ||
                          (thread.priority == first->priority && thread.order < first->order))) {
      first = &thread;
    }
  }
  return first;
}

/// Also puts a thread that is ready behind its equals. It runs when the present call is done.
void make_ready(Thread& thread);

/// All that wait for it, in the order in which they would run.
void wake(const void* awaited);

/// The caller looks again after an event: another thread may have been there first.
Woken wait(const void* awaited, Time deadline);

/// Lets the first thread that is ready run, and time pass while none is.
void schedule();

/// Computing takes no time, so a loop that only reads the clock, polls or prints would never end.
/// Each of those takes a microsecond.
void spend();

/// A timer has been set.
void note_deadline(Time deadline);

/// For a new thread, which is not the running one yet.
void await_turn(Thread& thread);

/// Passes the turn for good.
[[noreturn]] void leave();

/// After a thread's own priority has changed, or who waits for a lock.
void inherit_priorities();

// Of thread_calls.cpp.
void begin_first_thread();
void begin_thread(ucontext_t& context);

}  // namespace orrery::hosted

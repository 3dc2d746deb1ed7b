// The kernel delivers the program's signals, as a thread returns from a trap. The
// runtime chooses the thread, and wakes it.
#pragma once

#include "threads.hpp"

namespace orrery::hosted {

using Handler = void (*)(int signal, siginfo_t* info, void* context);

inline bool is_signal(int number) {
  return number >= 1 && number <= 64;
}

/// Whatever the program asks for, the signal comes to `handler`, on the runtime's stack.
void handle_itself(int signal, Handler handler);

/// Calls the program's handler of a signal that has come to the runtime's. False if it has none.
bool pass_to_program(int signal, siginfo_t* info, void* context);

/// False if too many are waiting for it.
bool signal_thread(Thread& thread, const siginfo_t& info);

/// The thread that is to have a signal for the process. Null if all of them block it.
Thread* taker_of(int signal);

/// False if too many are waiting. One that all threads block is left for the first that does not.
bool signal_process(siginfo_t info);

bool is_pending(const Thread& thread, int signal);

/// The running thread is about to pass its turn, and no other can ask the kernel about it.
void note_own_signals();

/// The program has read these from a signalfd.
void note_read_signals(std::span<char> records);

/// The running thread has its turn again.
void take_signals();

/// Whether the running thread has a handler to run, and so cannot wait.
bool is_interrupted();
bool is_restarted_after_signal();

/// For a call that waits under a signal mask of its own, which may be null.
class TemporaryMask {
 public:
  explicit TemporaryMask(const std::uint64_t* mask);

  /// If the call was interrupted, this runs the handlers. Returns its result.
  [[nodiscard]] long end(long result) const;

 private:
  std::uint64_t former_;
};

}  // namespace orrery::hosted

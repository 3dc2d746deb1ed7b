#include "signals.hpp"

#include <bit>

#include <sys/signalfd.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "failure.hpp"
#include "files.hpp"
#include "timers.hpp"

namespace orrery::hosted {
namespace {

/// The kernel's own form.
struct Action {
  Handler handler = nullptr;  ///< Or SIG_DFL, which is null; or SIG_IGN.
  unsigned long flags = 0;
  void (*restorer)() = nullptr;
  std::uint64_t mask = 0;
};

constexpr std::uint64_t bit(int signal) {
  return std::uint64_t{1} << (signal - 1);
}

constexpr std::size_t mask_size = sizeof(std::uint64_t);
constexpr unsigned long has_restorer = 0x0400'0000;
constexpr std::size_t most_waiting_signals = 4096;

/// The kernel kills a thread that causes one of these while it blocks it.
constexpr std::uint64_t never_blocked =
    bit(SIGSYS) | bit(SIGSEGV) | bit(SIGBUS) | bit(SIGILL) | bit(SIGFPE) | bit(SIGTRAP);

constexpr std::uint64_t ignored_by_default =
    bit(SIGCHLD) | bit(SIGCONT) | bit(SIGURG) | bit(SIGWINCH);

std::array<Action, 65> actions;  ///< As the program has set them.
void (*return_from_signal)() = nullptr;
long host_process = 0;

/// Those that wait for a signal wait for this.
constexpr char a_signal{};

std::uint64_t& mask_of(const Thread& thread) {
  auto& mask = thread.call->mask;
  if (!mask) {  // It is the running thread.
    kernel(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &mask.emplace(), mask_size);
  }
  return *mask;
}

/// Before one is given to the kernel that the running thread does not block.
void hold_signals() {
  if (!std::exchange(running->call->holds_signals, true)) {
    constexpr auto all = ~never_blocked;
    kernel(SYS_rt_sigprocmask, SIG_SETMASK, &all, &running->call->mask.emplace(), mask_size);
  }
}

bool is_ignored(int signal) {
  const auto handler = to_register(actions[signal].handler);
  return handler == to_register(SIG_IGN) ||
         (handler == 0 && (ignored_by_default & bit(signal)) != 0);
}

std::uint64_t pending_signals() {
  std::uint64_t pending = 0;
  kernel(SYS_rt_sigpending, &pending, mask_size);
  return pending;
}

/// The first that the running thread is going to handle, or 0.
int next_signal() {
  for (auto due = pending_signals() & ~mask_of(*running); due != 0; due &= due - 1) {
    if (const int signal = std::countr_zero(due) + 1; !is_ignored(signal)) {
      return signal;
    }
  }
  return 0;
}

/// A signal that would end the program is a crash, which is to be reported with its place.
void install(int signal) {
  auto action = actions[signal];
  if ((never_blocked & bit(signal)) != 0 || (action.handler == nullptr && !is_ignored(signal))) {
    return handle_itself(signal, on_fatal_signal);
  }
  action.mask &= ~never_blocked;
  kernel(SYS_rt_sigaction, signal, &action, nullptr, mask_size);
}

long set_action(int signal, const Action* action, Action* former) {
  if (!is_signal(signal) || (action != nullptr && (signal == SIGKILL || signal == SIGSTOP))) {
    return -EINVAL;
  }
  const auto before = actions[signal];
  if (action != nullptr) {
    actions[signal] = *action;
  }
  if (action != nullptr && signal != SIGSYS) {
    install(signal);
  }
  if (former != nullptr) {
    *former = before;
  }
  return 0;
}

long set_mask(int how, const std::uint64_t* change, std::uint64_t* former) {
  auto& mask = mask_of(*running);
  const auto before = mask;
  if (change != nullptr && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) {
    return -EINVAL;
  }
  if (change != nullptr) {
    mask = how == SIG_BLOCK ? mask | *change : how == SIG_UNBLOCK ? mask & ~*change : *change;
    mask &= ~never_blocked;
  }
  if (former != nullptr) {
    *former = before;
  }
  return 0;
}

/// The program's handlers get the runtime's stack in place of their own.
long set_stack(const stack_t* /*stack*/, stack_t* former) {
  if (former != nullptr) {
    *former = {.ss_flags = SS_DISABLE};
  }
  return 0;
}

long take_signal(const std::uint64_t* wanted, siginfo_t* info, const timespec* timeout) {
  if (!is_valid(timeout)) {
    return -EINVAL;
  }
  const auto deadline = after(timeout);
  for (auto woken = Woken::by_event;;) {
    constexpr timespec at_once{};
    siginfo_t taken{};
    if (const auto signal = kernel(SYS_rt_sigtimedwait, wanted, &taken, &at_once, mask_size);
        signal > 0) {
      if (taken.si_code == SI_TIMER) {
        taken.si_overrun = take_overruns(taken.si_timerid);
      }
      *(info != nullptr ? info : &taken) = taken;
      return signal;
    }
    if (woken != Woken::by_event) {
      return woken == Woken::by_signal ? -EINTR : -EAGAIN;
    }
    running->awaited_bits = *wanted;
    woken = wait(&a_signal, deadline);
  }
}

long suspend(const std::uint64_t* mask) {
  const TemporaryMask temporary(mask);
  running->awaited_bits = 0;
  while (wait(&a_signal, never) != Woken::by_signal) {
  }
  return temporary.end(-EINTR);
}

siginfo_t sent_by_program(int signal, int code) {
  siginfo_t info{.si_signo = signal, .si_code = code};
  info.si_pid = process_id;
  return info;
}

/// There is no other process.
long queue_for_process(int process, int signal, siginfo_t* info) {
  if (process != process_id && process != -process_id && process != 0) {
    return -ESRCH;
  }
  if (!is_signal(signal)) {
    return signal == 0 ? 0 : -EINVAL;
  }
  info->si_signo = signal;
  return signal_process(*info) ? 0 : -EAGAIN;
}

long queue_for_thread(int /*process*/, int id, int signal, siginfo_t* info) {
  auto* thread = find_thread(id);
  if (thread == nullptr || !is_signal(signal)) {
    return thread == nullptr ? -ESRCH : signal == 0 ? 0 : -EINVAL;
  }
  info->si_signo = signal;
  return signal_thread(*thread, *info) ? 0 : -EAGAIN;
}

long kill_process(int process, int signal) {
  auto info = sent_by_program(signal, SI_USER);
  return queue_for_process(process, signal, &info);
}

long kill_thread(int process, int id, int signal) {
  auto info = sent_by_program(signal, SI_TKILL);
  return queue_for_thread(process, id, signal, &info);
}

long open_signal_file() {
  const auto descriptor = forward();
  if (auto* slot = slot_of(static_cast<int>(descriptor))) {
    slot->gives_signals = true;
  }
  return descriptor;
}

bool takes(const Thread& thread, int signal) {
  return thread.state != Thread::State::unused &&
         ((thread.awaited == &a_signal ? thread.awaited_bits : 0) | ~mask_of(thread)) & bit(signal);
}

}  // namespace

void handle_itself(int signal, Handler handler) {
  const Action action{handler, SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART | has_restorer,
                      return_from_signal, ~never_blocked};
  kernel(SYS_rt_sigaction, signal, &action, nullptr, mask_size);
}

bool pass_to_program(int signal, siginfo_t* info, void* context) {
  const auto action = actions[signal];
  if (action.handler == nullptr || is_ignored(signal)) {
    return false;
  }
  if ((action.flags & SA_RESETHAND) != 0) {
    actions[signal] = {};
  }
  action.handler(signal, info, context);
  return true;
}

/// Only a thread itself may give the kernel a signal with any sender and cause, so it waits here.
bool signal_thread(Thread& thread, const siginfo_t& info) {
  if (info.si_signo == SIGKILL || info.si_signo == SIGSTOP || info.si_signo == SIGSYS) {
    fail_by_signal(info);
  }
  constexpr int first_queued_signal = 32;
  const bool merges = info.si_signo < first_queued_signal &&
                      std::ranges::count(thread.signals, info.si_signo, &siginfo_t::si_signo) > 0;
  auto* room = thread.signals.data();
  room = room != nullptr ? room
                         : static_cast<siginfo_t*>(allocate(most_waiting_signals * sizeof info));
  if (merges || room == nullptr || thread.signals.size() == most_waiting_signals) {
    return merges;
  }
  thread.signals = {room, thread.signals.size() + 1};
  thread.signals.back() = info;
  thread.may_have_signal = true;
  // One that blocks it may be polling a signalfd.
  if (thread.state == Thread::State::waiting &&
      (takes(thread, info.si_signo) || !thread.polled.empty())) {
    make_ready(thread);
    thread.woken = Woken::by_signal;
  }
  if (&thread == running) {
    take_signals();
  }
  return true;
}

Thread* taker_of(int signal) {
  const auto found = std::ranges::find_if(threads(), [=](auto& one) { return takes(one, signal); });
  return found != threads().end() ? &*found : nullptr;
}

bool signal_process(siginfo_t info) {
  if (auto* thread = taker_of(info.si_signo)) {
    return signal_thread(*thread, info);
  }
  // Only the first thread may say that a signal is from kill() or from the kernel.
  info.si_code = info.si_code >= 0 && running->host_id != host_process ? SI_QUEUE : info.si_code;
  const auto error = kernel(SYS_rt_sigqueueinfo, host_process, info.si_signo, &info);
  wake_pollers();
  return error == 0;
}

bool is_pending(const Thread& thread, int signal) {
  return std::ranges::count(thread.signals, signal, &siginfo_t::si_signo) > 0 ||
         ((&thread == running ? pending_signals() : thread.pending) & bit(signal)) != 0;
}

void note_own_signals() {
  mask_of(*running);
  running->pending = running->pending != 0 ? pending_signals() : 0;
}

void note_read_signals(std::span<char> records) {
  for (auto& record : std::span(reinterpret_cast<signalfd_siginfo*>(records.data()),
                                records.size() / sizeof(signalfd_siginfo))) {
    if (record.ssi_code == SI_TIMER) {
      record.ssi_overrun = take_overruns(static_cast<int>(record.ssi_tid));
    }
  }
}

void take_signals() {
  for (auto& info : std::exchange(running->signals, running->signals.first(0))) {
    if ((mask_of(*running) & bit(info.si_signo)) == 0) {
      hold_signals();
    }
    running->pending |= bit(info.si_signo);
    kernel(SYS_rt_tgsigqueueinfo, host_process, running->host_id, info.si_signo, &info);
  }
}

bool is_interrupted() {
  return running->may_have_signal = running->may_have_signal && next_signal() != 0;
}

bool is_restarted_after_signal() {
  const int signal = next_signal();
  return signal == 0 || (actions[signal].flags & SA_RESTART) != 0;
}

TemporaryMask::TemporaryMask(const std::uint64_t* mask) : former_(mask_of(*running)) {
  if (mask != nullptr) {
    hold_signals();
    mask_of(*running) = *mask & ~never_blocked;
    running->may_have_signal = true;
  }
}

long TemporaryMask::end(long result) const {
  const auto mask = std::exchange(mask_of(*running), former_);
  if (timespec at_once{}; result == -EINTR && mask != former_) {
    kernel(SYS_ppoll, nullptr, 0, &at_once, &mask, mask_size);
  }
  return result;
}

void serve_signals() {
  host_process = kernel(SYS_getpid);
  // The C library's way back from a handler is the one that debuggers and unwinders know.
  struct sigaction any {};
  Action installed;
  sigaction(SIGSYS, &any, nullptr);
  kernel(SYS_rt_sigaction, SIGSYS, nullptr, &installed, mask_size);
  return_from_signal = installed.restorer;
  for (int signal = 1; is_signal(signal); ++signal) {
    install(signal);
  }

  serve(SYS_rt_sigaction, set_action);
  serve(SYS_rt_sigprocmask, set_mask);
  serve(SYS_sigaltstack, set_stack);
  serve(SYS_rt_sigtimedwait, take_signal);
  serve(SYS_rt_sigsuspend, suspend);
  serve(
      SYS_pause, +[] { return suspend(nullptr); });
  serve(SYS_signalfd4, open_signal_file);
  serve(SYS_kill, kill_process);
  serve(SYS_tgkill, kill_thread);
  serve(
      SYS_tkill, +[](int id, int signal) { return kill_thread(process_id, id, signal); });
  serve(SYS_rt_sigqueueinfo, queue_for_process);
  serve(SYS_rt_tgsigqueueinfo, queue_for_thread);
}

}  // namespace orrery::hosted

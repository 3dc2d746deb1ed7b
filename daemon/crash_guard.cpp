#include "daemon/crash_guard.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "orrery/core/fixed_text.hpp"
#include "orrery/sim/bench.hpp"
#include "orrery/sim/running_model.hpp"
#include "orrery/smi/smi_equipment.hpp"
#include "orrery/writer/journal.hpp"

namespace orrery {
namespace {

/// The kernel sends these for an instruction that it then tries again.
constexpr std::array fault_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL};
constexpr std::array other_fatal_signals{SIGABRT, SIGQUIT, SIGTRAP, SIGSYS,  SIGXCPU,
                                         SIGXFSZ, SIGALRM, SIGUSR1, SIGUSR2, SIGPWR};

std::array<struct sigaction, NSIG> earlier_actions{};

/// Only for a signal that the thread brought on itself, by a fault or by abort().
void name_the_culprit(int signal, const siginfo_t& cause) {
  const auto* model = RunningModel::id();
  pollfd log{.fd = STDERR_FILENO, .events = POLLOUT};
  if (model != nullptr && (cause.si_code > 0 || cause.si_code == SI_TKILL) &&
      poll(&log, 1, 0) > 0) {
    FixedText line("error: the model ");
    line.append(*model).append(" crashed with SIG").append(sigabbrev_np(signal));
    const auto text = line.append(advice_to_isolate).view();
    std::ignore = write(STDERR_FILENO, text.data(), text.size());
  }
}

void on_fatal_signal(int signal, siginfo_t* cause, void* /*context*/) {
  sigaction(signal, &earlier_actions[signal], nullptr);
  // A card's library may be waiting for a lock that the crashed thread holds.
  sigaction(SIGALRM, &earlier_actions[SIGALRM], nullptr);
  alarm(2);
  Bench::make_all_safe();
  alarm(0);
  Journal::close_before_dying(
      FixedText("the process died of SIG").append(sigabbrev_np(signal)).view());
  name_the_culprit(signal, *cause);
  // A fault happens again on return, so that a debugger or a sanitizer sees the real one.
  if (cause->si_code <= 0 || std::ranges::count(fault_signals, signal) == 0) {
    raise(signal);
  }
}

void guard_against(int signal) {
  struct sigaction action {};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  // One that is ignored, as QUIT is in a script's background job, ends nothing.
  if (auto& earlier = earlier_actions[signal];
      sigaction(signal, nullptr, &earlier) == 0 && earlier.sa_handler != SIG_IGN) {
    sigaction(signal, &action, nullptr);
  }
}

pid_t guarded_process = 0;  ///< This one, but no copy of it that a model has forked.
thread_local bool is_ending_process = false;

/// Otherwise a model's exit(0) would pass for a run that had succeeded. Orrery itself ends only on
/// its main thread, so any other is a model's.
void refuse_exit_by_a_model(std::string_view function) {
  const auto* model = RunningModel::id();
  if (getpid() == guarded_process && !is_ending_process &&
      (model != nullptr || gettid() != getpid())) {
    end_process_for(model != nullptr ? "the model " + *model : "a model's thread",
                    "called " + std::string(function));
  }
}

void close_recording(std::string_view reason) noexcept {
  is_ending_process = true;
  Journal::close_before_dying(reason);
}

[[noreturn]] void exit_at_once(int status) {
  refuse_exit_by_a_model("_exit()");
  for (;;) {
    syscall(SYS_exit_group, status);
  }
}

}  // namespace

void guard_against_crashes() {
  guarded_process = getpid();
  before_ending_process = close_recording;
  std::ignore = std::atexit([] { refuse_exit_by_a_model("exit()"); });
  std::ignore = std::at_quick_exit([] { refuse_exit_by_a_model("quick_exit()"); });
  std::ranges::for_each(fault_signals, guard_against);
  std::ranges::for_each(other_fatal_signals, guard_against);
}

}  // namespace orrery

// These run no handlers, so the program has its own, which a library finds ahead of the C
// library's.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] void _exit(int status) {
  orrery::exit_at_once(status);
}

extern "C" [[gnu::visibility("default")]] void _Exit(int status) noexcept {
  orrery::exit_at_once(status);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

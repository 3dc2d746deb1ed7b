#include "daemon/crash_guard.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include <poll.h>
#include <unistd.h>

#include "orrery/core/fixed_text.hpp"
#include "orrery/journal/journal.hpp"
#include "orrery/sim/bench.hpp"
#include "orrery/smi/smi_equipment.hpp"
#include "orrery/system/running_model.hpp"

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
  Journal::close_before_dying(signal);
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

/// Otherwise a model's exit(0) would pass for a run that had succeeded.
void refuse_exit_by_a_model() {
  if (const auto* model = RunningModel::id()) {
    end_process_for("the model " + *model, "called exit()");
  }
}

}  // namespace

void guard_against_crashes() {
  std::ignore = std::atexit(refuse_exit_by_a_model);
  std::ranges::for_each(fault_signals, guard_against);
  std::ranges::for_each(other_fatal_signals, guard_against);
}

}  // namespace orrery

#include "orrery/system/background_thread.hpp"

#include <csignal>

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

namespace orrery {
namespace {

/// With SIGPIPE and SIGXFSZ blocked, a write fails instead of ending the process.
sigset_t all_signals_but_crashes() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int crash : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    sigdelset(&signals, crash);
  }
  return signals;
}

/// Undoes what a thread inherits from a real-time one.
void demote(pthread_t thread) {
  const sched_param ordinary{};
  pthread_setschedparam(thread, SCHED_OTHER, &ordinary);
  if (cpu_set_t cpus; sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0) {
    pthread_setaffinity_np(thread, sizeof cpus, &cpus);
  }
}

}  // namespace

BackgroundThread::BackgroundThread(const char* name,
                                   std::function<void(const std::atomic<bool>&)> work)
    : thread_([name, flags = flags_, work = std::move(work)] {
        const auto signals = all_signals_but_crashes();
        pthread_sigmask(SIG_BLOCK, &signals, nullptr);
        pthread_setname_np(pthread_self(), name);
        demote(pthread_self());
        work(flags->is_ending);
        flags->has_ended = true;
      }) {
  if (sched_getscheduler(0) != SCHED_OTHER) {
    std::this_thread::yield();  // It is queued behind this thread until it has demoted itself.
  }
}

BackgroundThread::~BackgroundThread() {
  end(std::chrono::milliseconds(250));
}

bool BackgroundThread::end(Duration timeout) noexcept {
  flags_->is_ending = true;
  if (thread_.joinable()) {
    if (sleep_until_true([&] { return flags_->has_ended.load(); }, timeout)) {
      thread_.join();
    } else {
      thread_.detach();
    }
  }
  return flags_->has_ended;
}

}  // namespace orrery

#include "orrery/realtime/canary.hpp"

#include <cerrno>
#include <csignal>
#include <cstddef>

namespace orrery {
namespace {

/// Locked memory counts a stack in full. This has room for the libraries' thread-local data.
constexpr std::size_t canary_stack_size = std::size_t{512} * 1024;

}  // namespace

Canary::Canary() {
  sem_init(&call_, 0, 0);
}

Canary::~Canary() {
  if (thread_) {
    is_ending_ = true;
    sem_post(&call_);
    pthread_join(*thread_, nullptr);
  }
  sem_destroy(&call_);
}

bool Canary::start(int cpu) {
  cpu_set_t cpus{};
  CPU_SET(cpu, &cpus);
  sigset_t signals;
  sigfillset(&signals);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, canary_stack_size);
  pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
  pthread_attr_setsigmask_np(&attributes, &signals);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, answer, this);
  pthread_attr_destroy(&attributes);
  if (error == 0) {
    thread_ = thread;
    const sched_param ordinary{};
    pthread_setschedparam(thread, SCHED_OTHER, &ordinary);
    pthread_setname_np(thread, "orrery-canary");
  }
  errno = error;
  return error == 0;
}

bool Canary::has_run() noexcept {
  if (is_called_.exchange(true)) {
    return false;
  }
  sem_post(&call_);
  return true;
}

void* Canary::answer(void* self) {
  auto& canary = *static_cast<Canary*>(self);
  while (!canary.is_ending_) {
    sem_wait(&canary.call_);
    canary.is_called_ = false;
  }
  return nullptr;
}

}  // namespace orrery

#include "orrery/realtime/realtime_thread.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include <alloca.h>
#include <pthread.h>
#include <unistd.h>

#include "orrery/realtime/cpu_pin.hpp"
#include "orrery/realtime/cpu_set.hpp"
#include "orrery/realtime/fifo_priority.hpp"
#include "orrery/realtime/memory_lock.hpp"

namespace orrery {
namespace {

constexpr std::size_t stack_to_prefault = std::size_t{512} * 1024;

/// How far the calling thread's stack can still grow.
std::size_t stack_left() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
    return 0;
  }
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return static_cast<char*>(__builtin_frame_address(0)) - static_cast<char*>(lowest);
}

/// The main thread's stack is mapped only as far as it has been used, so locking is not enough.
[[gnu::noinline]] void prefault_stack() {
  const auto size = std::min(stack_to_prefault, stack_left() / 2);
  auto* const stack = static_cast<volatile char*>(alloca(size));
  for (std::size_t offset = 0; offset < size; offset += getpagesize()) {
    stack[offset] = 0;
  }
}

}  // namespace

/// Each gives back what it was granted, which is what makes a promotion all or nothing.
struct RealtimeThread::Grants {
  CpuPin pin;
  MemoryLock memory;
  FifoPriority priority;  // Ends first: unlocking is slow work that nobody should wait behind.
};

Result<RealtimeThread> RealtimeThread::promote(const RealtimeRequest& request) {
  const KernelFiles files;
  auto grants = std::make_unique<Grants>();
  prefault_stack();
  const auto granted =
      grants->pin.acquire(request.cpu, files)
          .and_then([&] { return grants->priority.acquire(request.priority, files); })
          .and_then([&] { return grants->memory.acquire(); });
  if (!granted) {
    return failure(granted.error().cause + "; " + granted.error().fix, Blame::host);
  }
  return RealtimeThread(std::move(grants));
}

RealtimeThread::RealtimeThread(std::unique_ptr<Grants> grants) : grants_(std::move(grants)) {}
RealtimeThread::RealtimeThread(RealtimeThread&& other) noexcept = default;
RealtimeThread::~RealtimeThread() = default;

int RealtimeThread::cpu() const {
  return *grants_->pin.cpu();
}

PriorityGuard& RealtimeThread::guard() const {
  return grants_->priority.guard();
}

void keep_off_cpu(int cpu) {
  CpuSet others = starting_cpus();
  others.erase(cpu);
  if (!others.empty()) {
    confine_to(others);
  }
}

}  // namespace orrery

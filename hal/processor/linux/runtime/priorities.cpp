// Every priority is granted, and orders the program's own threads. The host never hears of it.

#include <algorithm>
#include <cstring>

#include <sched.h>

#include "calls.hpp"
#include "clocks.hpp"

namespace orrery::hosted {
namespace {

/// The first part of the kernel's sched_attr.
struct Attributes {
  std::uint32_t size;
  std::int32_t policy;
  std::uint64_t flags;
  std::int32_t nice;
  std::int32_t priority;
};

long set_policy(int id, int policy, const sched_param* parameters) {
  auto* thread = find_thread(id);
  if (thread == nullptr) {
    return -ESRCH;
  }
  policy &= ~SCHED_RESET_ON_FORK;
  const int priority = parameters != nullptr ? parameters->sched_priority : -1;
  const bool is_realtime = policy == SCHED_FIFO || policy == SCHED_RR;
  const bool is_ordinary = policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE;
  if (is_realtime ? priority < 1 || priority > 99 : !is_ordinary || priority != 0) {
    return -EINVAL;
  }
  thread->policy = policy;
  thread->own_priority = priority;
  inherit_priorities();
  return 0;
}

long set_priority(int id, const sched_param* parameters) {
  const auto* thread = find_thread(id);
  return thread != nullptr ? set_policy(id, thread->policy, parameters) : -ESRCH;
}

long set_attributes(int id, const Attributes* attributes) {
  const sched_param parameters{attributes->priority};
  return set_policy(id, attributes->policy, &parameters);
}

long get_policy(int id) {
  const auto* thread = find_thread(id);
  return thread != nullptr ? thread->policy : -ESRCH;
}

long get_priority(int id, sched_param* parameters) {
  const auto* thread = find_thread(id);
  if (thread == nullptr) {
    return -ESRCH;
  }
  parameters->sched_priority = thread->own_priority;
  return 0;
}

long get_interval(int /*id*/, timespec* interval) {
  *interval = to_timespec(100 * millisecond);
  return 0;
}

/// The computer has one processor.
long get_affinity(int /*id*/, std::size_t size, std::uint64_t* processors) {
  if (size < sizeof *processors) {
    return -EINVAL;
  }
  *processors = 1;
  return sizeof *processors;
}

long yield() {
  make_ready(*running);
  spend();
  return 0;
}

}  // namespace

void serve_priorities() {
  serve(SYS_sched_setscheduler, set_policy);
  serve(SYS_sched_setparam, set_priority);
  serve(SYS_sched_setattr, set_attributes);
  serve(SYS_sched_getscheduler, get_policy);
  serve(SYS_sched_getparam, get_priority);
  serve(SYS_sched_rr_get_interval, get_interval);
  serve(SYS_sched_getaffinity, get_affinity);
  serve(SYS_sched_yield, yield);
}

}  // namespace orrery::hosted

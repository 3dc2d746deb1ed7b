// How threads begin and end.

#include <algorithm>
#include <atomic>

#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "calls.hpp"
#include "failure.hpp"
#include "files.hpp"
#include "session.hpp"

// See kernel.cpp.
extern "C" {
void orrery_clone();
stack_t orrery_new_stack;
long orrery_clone_result;
}

namespace orrery::hosted {
namespace {

constexpr std::size_t guard_page_size = 4096;

struct {
  Thread* thread;
  greg_t return_address;
  std::uint32_t has_begun;
} birth;

bool make_signal_stack(Thread& thread) {
  if (thread.stack == nullptr) {
    thread.stack = allocate(signal_stack_size);
    kernel(SYS_mprotect, thread.stack, guard_page_size, PROT_NONE);
  }
  orrery_new_stack = {.ss_sp = thread.stack, .ss_size = signal_stack_size};
  return thread.stack != nullptr;
}

long start_process() {
  fail_as_uncovered("to start another program");
}

long clone_thread(unsigned long flags, void* stack, int* /*parent_id*/, int* child_id) {
  auto* registers = running->call->context->uc_mcontext.gregs;
  if ((flags & CLONE_THREAD) == 0) {
    if (stack != nullptr) {  // A backtrace would end in the C library's clone(), so that returns.
      registers[REG_RIP] = *from_register<greg_t*>(registers[REG_RSP]);
      registers[REG_RSP] += sizeof(greg_t);
    }
    return start_process();
  }
  auto* thread = add_thread();
  if (thread == nullptr || !make_signal_stack(*thread)) {
    fail_as_uncovered("for more than 1024 threads");
  }
  thread->id_to_clear = (flags & CLONE_CHILD_CLEARTID) != 0 ? child_id : nullptr;
  birth = {thread, std::exchange(registers[REG_RIP], to_register(&orrery_clone)), 0};
  return SYS_clone;
}

long end_clone() {
  running->call->context->uc_mcontext.gregs[REG_RIP] = birth.return_address;
  if (orrery_clone_result < 0) {
    fail_as_uncovered("for a thread, which this host has refused");
  }
  while (std::atomic_ref(birth.has_begun).load(std::memory_order_acquire) == 0) {
    kernel(SYS_futex, &birth.has_begun, FUTEX_WAIT_PRIVATE, 0);
  }
  return birth.thread->host_id = static_cast<int>(orrery_clone_result);
}

long end_process(int status) {
  drain_serial_devices();
  report_end({.kind = message_exited, .value = static_cast<std::uint8_t>(status)});
}

long end_thread(int status) {
  auto& self = *running;
  if (std::ranges::count(threads(), Thread::State::unused, &Thread::state) + 1 ==
      std::ssize(threads())) {
    return end_process(status);
  }
  if (self.id_to_clear != nullptr) {
    *self.id_to_clear = 0;
    wake(self.id_to_clear);
  }
  // The kernel marks the robust mutexes that it holds.
  for (auto& other : threads()) {
    if (other.state == Thread::State::waiting && other.awaited_futex != nullptr &&
        static_cast<int>(*other.awaited_futex & FUTEX_TID_MASK) == self.host_id) {
      make_ready(other);
    }
  }
  leave();
}

}  // namespace

void begin_first_thread() {
  auto& first = *add_thread();
  first.host_id = static_cast<int>(kernel(SYS_gettid));
  kernel(SYS_prctl, PR_GET_TID_ADDRESS, &first.id_to_clear);
  require(make_signal_stack(first) && kernel(SYS_sigaltstack, &orrery_new_stack) == 0,
          "there is no memory for a signal stack");
  let_run(first);
}

void begin_thread(ucontext_t& context) {
  auto& self = *birth.thread;
  context.uc_mcontext.gregs[REG_RIP] = birth.return_address;
  context.uc_mcontext.gregs[REG_RAX] = 0;
  Call call = call_in(context);
  self.call = &call;
  std::atomic_ref(birth.has_begun).store(1, std::memory_order_release);
  kernel(SYS_futex, &birth.has_begun, FUTEX_WAKE_PRIVATE, 1);
  await_turn(self);
  self.call = nullptr;
}

void serve_threads() {
  serve(SYS_clone, clone_thread);
  serve(call_after_clone, end_clone);
  serve(SYS_exit, end_thread);
  serve(SYS_exit_group, end_process);
  for (const long call : {SYS_fork, SYS_vfork, SYS_execve, SYS_execveat}) {
    serve(call, start_process);
  }
}

}  // namespace orrery::hosted

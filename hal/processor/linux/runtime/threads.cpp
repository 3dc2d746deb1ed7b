#include "threads.hpp"

#include <algorithm>
#include <atomic>

#include <linux/futex.h>
#include <sched.h>

#include "session.hpp"
#include "signals.hpp"
#include "timers.hpp"

extern "C" {
char* orrery_top_of_stack;  // Of the running thread: see shortcuts.cpp.
}

namespace orrery::hosted {

Thread* running = nullptr;
Time now = 0;
Time time_spent = 0;

namespace {

constexpr Time cost_of_a_call = microsecond;

std::array<Thread, max_threads> all_threads;
std::size_t slots_in_use = 0;
int next_id = process_id;
std::uint64_t next_order = 0;

Time earliest_deadline = never;  ///< Of any thread or timer. It may be too early.
Time turn_began = 0;
bool must_choose = false;  ///< Another thread may be first now.

/// Not zero while a thread that has ended is still in the kernel, which then clears it.
std::uint32_t is_thread_leaving = 0;

/// When the running thread goes behind its equals, as in Linux. Only spend() uses its time up.
Time end_of_turn() {
  return running->policy == SCHED_FIFO ? never
         : running->policy == SCHED_RR ? turn_began + 100 * millisecond
                                       : turn_began + millisecond;
}

void pass_deadlines() {
  earliest_deadline = fire_timers();
  while (auto* late = first_thread([](const Thread& one) { return one.deadline <= now; })) {
    make_ready(*late);
    late->woken = Woken::by_deadline;
  }
  for (const auto& thread : threads()) {
    earliest_deadline = std::min(earliest_deadline, thread.deadline);
  }
}

/// At any one time, what Orrery delivers comes before the deadlines, wherever the limits fall.
Thread& choose() {
  for (;;) {
    if (now >= limit) {
      report_stop(now);
    } else if (now >= earliest_deadline) {
      pass_deadlines();
    } else if (auto* first =
                   first_thread([](auto& one) { return one.state == Thread::State::ready; })) {
      must_choose = false;
      return *first;
    } else if (earliest_deadline < limit) {
      now = earliest_deadline;
    } else {
      report_stop(earliest_deadline);
    }
  }
}

void pass_turn(Thread& next) {
  let_run(next);
  turn_began = now;
  std::atomic_ref(next.turn).store(1, std::memory_order_release);
  kernel(SYS_futex, &next.turn, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace

void let_run(Thread& thread) {
  running = &thread;
  orrery_top_of_stack = static_cast<char*>(thread.stack) + signal_stack_size;
}

std::span<Thread> threads() {
  return {all_threads.data(), slots_in_use};
}

Thread* add_thread() {
  auto* thread = std::ranges::find(all_threads, Thread::State::unused, &Thread::state);
  if (thread == all_threads.end()) {
    return nullptr;
  }
  slots_in_use = std::max<std::size_t>(slots_in_use, thread - all_threads.data() + 1);
  *thread = {.id = next_id++, .stack = thread->stack, .signals = thread->signals.first(0)};
  if (running != nullptr) {
    thread->policy = running->policy;
    thread->priority = thread->own_priority = running->own_priority;
  }
  make_ready(*thread);
  return thread;
}

Thread* find_thread(int id) {
  return id == 0 ? running : first_thread([id](const Thread& one) {
    return one.state != Thread::State::unused && (one.id == id || one.host_id == id);
  });
}

void make_ready(Thread& thread) {
  thread.state = Thread::State::ready;
  thread.order = ++next_order;
  thread.awaited = nullptr;
  thread.deadline = never;
  must_choose = true;
}

void wake(const void* awaited) {
  while (auto* thread = first_thread([=](const Thread& one) { return one.awaited == awaited; })) {
    make_ready(*thread);
  }
}

Woken wait(const void* awaited, Time deadline) {
  auto& self = *running;
  if (is_interrupted()) {
    return Woken::by_signal;
  }
  if (deadline <= now) {
    spend();
    return Woken::by_deadline;
  }
  self.state = Thread::State::waiting;
  self.order = ++next_order;
  self.awaited = awaited;
  self.deadline = deadline;
  self.woken = Woken::by_event;
  note_deadline(deadline);
  must_choose = true;
  schedule();
  turn_began = now;
  return self.woken == Woken::by_signal && !is_interrupted() ? Woken::by_event : self.woken;
}

void schedule() {
  if (!must_choose) {
    return;
  }
  auto& self = *running;
  if (auto& next = choose(); &next != &self) {
    note_own_signals();
    pass_turn(next);
    await_turn(self);
  }
}

void await_turn(Thread& thread) {
  while (std::atomic_ref(thread.turn).exchange(0, std::memory_order_acquire) == 0) {
    kernel(SYS_futex, &thread.turn, FUTEX_WAIT_PRIVATE, 0);
  }
  while (std::atomic_ref(is_thread_leaving).load() != 0) {
    kernel(SYS_futex, &is_thread_leaving, FUTEX_WAIT, 1);
  }
  take_signals();
}

void leave() {
  running->state = Thread::State::unused;
  auto& next = choose();
  is_thread_leaving = 1;
  kernel(SYS_set_tid_address, &is_thread_leaving);
  pass_turn(next);
  for (;;) {
    kernel(SYS_exit, 0);
  }
}

void spend() {
  now += cost_of_a_call;
  time_spent += cost_of_a_call;
  if (now >= end_of_turn()) {
    make_ready(*running);
    turn_began = now;
  }
  must_choose = must_choose || now >= std::min(limit, earliest_deadline);
  schedule();
}

void note_deadline(Time deadline) {
  earliest_deadline = std::min(earliest_deadline, deadline);
  must_choose = must_choose || deadline <= now;
}

void inherit_priorities() {
  for (auto& thread : threads()) {
    thread.priority = thread.own_priority;
  }
  for (bool has_risen = true; std::exchange(has_risen, false);) {
    for (const auto& waiter : threads()) {
      const int owner_id =
          waiter.lends_priority ? static_cast<int>(*waiter.awaited_futex & FUTEX_TID_MASK) : 0;
      if (auto* owner = owner_id != 0 ? find_thread(owner_id) : nullptr;
          owner != nullptr && owner->priority < waiter.priority) {
        owner->priority = waiter.priority;
        has_risen = true;
      }
    }
  }
  must_choose = true;
}

}  // namespace orrery::hosted

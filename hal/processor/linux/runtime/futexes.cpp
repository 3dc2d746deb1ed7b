// Mutexes, condition variables, semaphores, barriers and joins all come down to these: futex(2).

#include <linux/futex.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "failure.hpp"

namespace orrery::hosted {
namespace {

Woken wait_at(const std::uint32_t* word, Time deadline, std::uint32_t bits, bool lends_priority) {
  auto& self = *running;
  self.awaited_futex = word;
  self.awaited_bits = bits;
  if ((self.lends_priority = lends_priority)) {
    inherit_priorities();
  }
  const auto woken = wait(word, deadline);
  self.awaited_futex = nullptr;
  if (std::exchange(self.lends_priority, false)) {
    inherit_priorities();
  }
  return woken;
}

long wait_for_change(const std::uint32_t* word, std::uint32_t expected, Time deadline,
                     std::uint32_t bits) {
  if (*word != expected) {
    return -EAGAIN;
  }
  const auto woken = wait_at(word, deadline, bits, false);
  if (woken == Woken::by_signal) {
    return deadline == never ? restart : -EINTR;
  }
  return woken == Woken::by_deadline ? -ETIMEDOUT : 0;
}

Thread* first_waiter(const std::uint32_t* word, std::uint32_t bits = FUTEX_BITSET_MATCH_ANY) {
  return first_thread(
      [=](const Thread& one) { return one.awaited == word && (one.awaited_bits & bits) != 0; });
}

long wake_waiters(const std::uint32_t* word, std::uint32_t count, std::uint32_t bits) {
  long woken = 0;
  for (Thread* waiter = nullptr; woken < count && (waiter = first_waiter(word, bits)); ++woken) {
    make_ready(*waiter);
  }
  return woken;
}

bool is_own(std::uint32_t word) {
  return static_cast<int>(word & FUTEX_TID_MASK) == running->host_id;
}

void hand_over(std::uint32_t* word, const Thread& owner) {
  *word = (*word & FUTEX_OWNER_DIED) | owner.host_id |
          (first_waiter(word) != nullptr ? FUTEX_WAITERS : 0);
}

/// A mutex that inherits priority holds its owner's id.
long lock(std::uint32_t* word, Time deadline) {
  if (is_own(*word)) {
    return -EDEADLK;
  }
  while ((*word & FUTEX_TID_MASK) != 0) {
    *word |= FUTEX_WAITERS;
    const auto woken = wait_at(word, deadline, FUTEX_BITSET_MATCH_ANY, true);
    if (is_own(*word)) {
      return 0;
    }
    if (woken != Woken::by_event) {
      return woken == Woken::by_signal ? restart_always : -ETIMEDOUT;
    }
  }
  hand_over(word, *running);
  return 0;
}

long unlock(std::uint32_t* word) {
  if (!is_own(*word)) {
    return -EPERM;
  }
  *word = 0;
  if (auto* next = first_waiter(word)) {
    make_ready(*next);
    hand_over(word, *next);
  }
  inherit_priorities();
  return 0;
}

long futex(std::uint32_t* word, int operation, std::uint32_t value, const timespec* time,
           std::uint32_t* /*other*/, std::uint32_t bits) {
  const auto clock = (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
      return is_valid(time) ? wait_for_change(word, value, after(time), FUTEX_BITSET_MATCH_ANY)
                            : -EINVAL;
    case FUTEX_WAIT_BITSET:
      return is_valid(time) ? wait_for_change(word, value, at(clock, time), bits) : -EINVAL;
    case FUTEX_WAKE:
      return wake_waiters(word, value, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET:
      return wake_waiters(word, value, bits);
    case FUTEX_LOCK_PI:
      return is_valid(time) ? lock(word, at(CLOCK_REALTIME, time)) : -EINVAL;
    case FUTEX_LOCK_PI2:
      return is_valid(time) ? lock(word, at(clock, time)) : -EINVAL;
    case FUTEX_TRYLOCK_PI:
      return (*word & FUTEX_TID_MASK) == 0 || is_own(*word) ? lock(word, never) : -EAGAIN;
    case FUTEX_UNLOCK_PI:
      return unlock(word);
    default:
      fail_as_uncovered("to move waiters from one word to another");
  }
}

}  // namespace

void serve_futexes() {
  serve(SYS_futex, futex);
}

}  // namespace orrery::hosted

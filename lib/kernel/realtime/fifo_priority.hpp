#pragma once

#include <optional>

#include "orrery/realtime/denial.hpp"
#include "orrery/realtime/kernel_files.hpp"
#include "orrery/realtime/priority_guard.hpp"

namespace orrery {

/// Holds the calling thread at SCHED_FIFO, from acquire() until it ends on the same thread.
/// Threads and processes that it starts meanwhile get normal priority. This is the one place where
/// the priority is taken, and it never comes without a PriorityGuard.
class FifoPriority {
 public:
  FifoPriority() = default;
  FifoPriority(const FifoPriority&) = delete;
  FifoPriority& operator=(const FifoPriority&) = delete;
  ~FifoPriority();

  Granted acquire(int priority, const KernelFiles& files);

  [[nodiscard]] PriorityGuard& guard() { return guard_; }

 private:
  struct Scheduling {
    int policy;
    int priority;
  };

  std::optional<Scheduling> before_;
  PriorityGuard guard_;
};

/// A cgroup with no real-time budget refuses SCHED_FIFO even to root. Only cgroup v1 shows it.
Granted check_cgroup_budget(const KernelFiles& files);

}  // namespace orrery

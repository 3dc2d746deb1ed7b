#pragma once

#include <memory>
#include <optional>

#include "orrery/core/result.hpp"

namespace orrery {

class PriorityGuard;

/// What a paced thread asks of the host.
struct RealtimeRequest {
  int priority = 80;       ///< SCHED_FIFO, 1 to 99.
  std::optional<int> cpu;  ///< Without it: the last isolated CPU, else the last that is allowed.
};

/// Holds the calling thread pinned at SCHED_FIFO, with the process's memory locked and the thread's
/// stack faulted in. The thread gets all of that or none of it. It ends on the same thread.
class RealtimeThread {
 public:
  /// The error blames the host, and says what was denied and how to allow it.
  static Result<RealtimeThread> promote(const RealtimeRequest& request);

  RealtimeThread(RealtimeThread&& other) noexcept;
  RealtimeThread& operator=(RealtimeThread&&) = delete;
  ~RealtimeThread();

  [[nodiscard]] int cpu() const;
  [[nodiscard]] PriorityGuard& guard() const;

 private:
  struct Grants;

  explicit RealtimeThread(std::unique_ptr<Grants> grants);

  std::unique_ptr<Grants> grants_;
};

/// Lets the calling thread, which is not real-time, run on every CPU that the process started with
/// but this one. If there is no other, it stays.
void keep_off_cpu(int cpu);

}  // namespace orrery

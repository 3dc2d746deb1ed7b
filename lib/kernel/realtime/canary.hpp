#pragma once

#include <atomic>
#include <optional>

#include <pthread.h>
#include <semaphore.h>

namespace orrery {

/// An ordinary thread that sleeps on one CPU, and shows whether such threads get to run there.
class Canary {
 public:
  Canary();
  Canary(const Canary&) = delete;
  Canary& operator=(const Canary&) = delete;
  ~Canary();

  /// False, with errno set, if there can be no such thread.
  [[nodiscard]] bool start(int cpu);

  /// Whether it has run since the last call. Wakes it again. A signal handler may call this.
  bool has_run() noexcept;

 private:
  static void* answer(void* self);

  sem_t call_{};
  std::atomic<bool> is_called_{false};
  std::atomic<bool> is_ending_{false};
  std::optional<pthread_t> thread_;
};

}  // namespace orrery

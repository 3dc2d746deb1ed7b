#pragma once

#include <string_view>

#include "orrery/realtime/denial.hpp"

namespace orrery {

inline constexpr std::string_view how_to_unlimit_locking =
    "set LimitMEMLOCK=infinity in the systemd unit, or add \"USER - memlock unlimited\" to "
    "/etc/security/limits.conf and log in again";

/// Hands the heap's free pages back to the kernel, unless a MemoryLock wants them kept.
void trim_heap();

/// Keeps the process's memory in RAM, from acquire() until the last MemoryLock ends.
///
/// Where locking is unlimited, that includes what is mapped later. Under a limit it does not: the
/// kernel would enforce the limit by failing an allocation in mid-run.
class MemoryLock {
 public:
  MemoryLock() = default;
  MemoryLock(const MemoryLock&) = delete;
  MemoryLock& operator=(const MemoryLock&) = delete;
  ~MemoryLock();

  Granted acquire();

  /// Whether memory mapped after acquire() is locked too.
  [[nodiscard]] bool covers_future() const { return covers_future_; }

 private:
  bool held_ = false;
  bool covers_future_ = false;
};

}  // namespace orrery

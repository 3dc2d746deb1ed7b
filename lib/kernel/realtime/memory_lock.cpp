#include "orrery/realtime/memory_lock.hpp"

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "orrery/realtime/resource_limit.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {
namespace {

// The kernel does not count locks: one munlockall() undoes them all.
std::mutex holders_mutex;
int holders = 0;

struct MappedRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

/// Asks the kernel, because inside a container a process can have CAP_IPC_LOCK to no effect.
bool may_exceed(rlim_t limit) {
  const std::size_t size = limit + getpagesize();
  void* const probe =
      mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
  return probe != MAP_FAILED && munmap(probe, size) == 0;
}

/// What mlockall(MCL_CURRENT) would take, less two things that do harm under a limit:
/// - Reserved address space. Each thread's malloc arena alone would count for 64 MiB.
/// - The lowest page of the main stack. A locked stack that grows past the limit gets SIGSEGV.
std::vector<MappedRange> mappings_worth_locking() {
  std::vector<MappedRange> mappings;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    MappedRange mapping;
    char dash = 0;
    std::string access;
    std::istringstream(line) >> std::hex >> mapping.begin >> dash >> mapping.end >> access;
    if (line.ends_with("[stack]")) {
      // An earlier lock has split the stack, and only the top part bears the name.
      while (!mappings.empty() && mappings.back().end == mapping.begin) {
        mapping.begin = mappings.back().begin;
        mappings.pop_back();
      }
      mapping.begin += getpagesize();
    }
    if (access.starts_with('r')) {
      mappings.push_back(mapping);
    }
  }
  return mappings;
}

Granted out_of_memory() {
  return denial("memory cannot be locked: " + errno_text(),
                "free some memory, or allow mlock and mlockall in the sandbox");
}

Granted over_limit(std::size_t needed, rlim_t limit) {
  return denial(
      fmt::format("memory cannot be locked: it takes {} KiB and the memlock limit is {} KiB",
                  needed / 1024, limit / 1024),
      std::string(how_to_unlimit_locking));
}

Granted lock_present_and_future() {
  return mlockall(MCL_CURRENT | MCL_FUTURE) == 0 ? Granted() : out_of_memory();
}

Granted lock_present(rlim_t limit) {
  const auto mappings = mappings_worth_locking();
  if (mappings.empty()) {
    return denial("memory cannot be locked: /proc/self/maps cannot be read", "mount /proc");
  }
  std::size_t needed = 0;
  for (const auto& [begin, end] : mappings) {
    needed += end - begin;
  }
  for (const auto& [begin, end] : mappings) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives these addresses as text.
    if (mlock(reinterpret_cast<void*>(begin), end - begin) == 0) {
      continue;
    }
    if (needed > limit) {
      return over_limit(needed, limit);
    }
    // Within the limit, ENOMEM only means that another thread has just unmapped it.
    if (errno != ENOMEM) {
      return out_of_memory();
    }
  }
  return {};
}

/// Memory that malloc gave back to the kernel would have to be faulted in again.
void keep_freed_memory() {
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_MMAP_MAX, 0);
}

/// glibc cannot be asked what the settings were, so these are the defaults of mallopt(3).
void return_freed_memory() {
  mallopt(M_TRIM_THRESHOLD, 128 * 1024);
  mallopt(M_MMAP_MAX, 65'536);
}

}  // namespace

void trim_heap() {
  const std::scoped_lock guard(holders_mutex);
  if (holders == 0) {
    malloc_trim(0);
  }
}

MemoryLock::~MemoryLock() {
  const std::scoped_lock guard(holders_mutex);
  if (held_ && --holders == 0) {
    munlockall();
    return_freed_memory();
  }
}

Granted MemoryLock::acquire() {
  const std::scoped_lock guard(holders_mutex);
  const auto limit = raise_soft_limit(RLIMIT_MEMLOCK);
  const bool unlimited = limit == RLIM_INFINITY || may_exceed(limit);
  // A second holder locks again, since its stack may be newer than the first one's lock.
  auto locked = unlimited ? lock_present_and_future() : lock_present(limit);
  if (locked) {
    keep_freed_memory();
    ++holders;
    held_ = true;
    covers_future_ = unlimited;
  } else if (holders == 0) {
    munlockall();
  }
  return locked;
}

}  // namespace orrery

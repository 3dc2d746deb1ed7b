#include "orrery/realtime/cpu_set.hpp"

#include <sstream>
#include <string>

#include <sched.h>

namespace orrery {
namespace {

// Taken before main(), while there is one thread and nothing has pinned it.
const CpuSet cpus_at_start = current_cpus();

}  // namespace

CpuSet parse_cpu_list(std::string_view text) {
  CpuSet cpus;
  std::istringstream list{std::string(text)};
  for (int first = 0; list >> first; list.ignore()) {
    int last = first;
    if (list.peek() == '-') {
      list.ignore() >> last;
    }
    for (int cpu = first; cpu <= last && cpu < CPU_SETSIZE; ++cpu) {
      cpus.insert(cpu);
    }
  }
  return cpus;
}

CpuSet isolated_cpus(const KernelFiles& files) {
  return parse_cpu_list(files.text("sys/devices/system/cpu/isolated"));
}

const CpuSet& starting_cpus() {
  return cpus_at_start;
}

CpuSet current_cpus() {
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof mask, &mask);
  CpuSet cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) {
      cpus.insert(cpu);
    }
  }
  return cpus;
}

bool confine_to(const CpuSet& cpus) {
  cpu_set_t mask{};
  for (const int cpu : cpus) {
    CPU_SET(cpu, &mask);  // Ignores a number that the mask has no bit for.
  }
  return sched_setaffinity(0, sizeof mask, &mask) == 0;
}

}  // namespace orrery

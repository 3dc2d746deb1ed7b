#include "orrery/realtime/cpu_pin.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <vector>

#include <fmt/format.h>

namespace orrery {
namespace {

Granted explain_refusal(int cpu, const KernelFiles& files) {
  const auto choose_another =
      fmt::format("set bench.realtime.cpu to one of {}", fmt::join(starting_cpus(), ", "));
  if (!parse_cpu_list(files.text("sys/devices/system/cpu/online")).contains(cpu)) {
    return denial(fmt::format("CPU {} does not exist or is offline", cpu), choose_another);
  }
  return denial(fmt::format("CPU {} is not allowed to this process", cpu),
                choose_another + ", or add it to the cpuset (AllowedCPUs= in a systemd unit)");
}

}  // namespace

// An isolated CPU is outside the default affinity, so one that is inside it was put there for this
// process. High numbers come first because CPU 0 does most of the housekeeping.
std::vector<int> preferred_cpus(const KernelFiles& files) {
  const auto isolated = isolated_cpus(files);
  CpuSet all = starting_cpus();
  all.insert(isolated.begin(), isolated.end());
  std::vector<int> cpus(all.begin(), all.end());
  std::ranges::sort(cpus, std::greater(), [&](int cpu) {
    return std::tuple(isolated.contains(cpu), starting_cpus().contains(cpu), cpu);
  });
  return cpus;
}

CpuPin::~CpuPin() {
  if (cpu_) {
    confine_to(before_);
  }
}

Granted CpuPin::acquire(std::optional<int> wish, const KernelFiles& files) {
  for (const int cpu : wish ? std::vector{*wish} : preferred_cpus(files)) {
    if (confine_to({cpu})) {
      cpu_ = cpu;
      return {};
    }
  }
  if (wish) {
    return explain_refusal(*wish, files);
  }
  return denial("the thread cannot be pinned to any CPU",
                "allow sched_setaffinity in the sandbox (SystemCallFilter= in a systemd unit)");
}

}  // namespace orrery

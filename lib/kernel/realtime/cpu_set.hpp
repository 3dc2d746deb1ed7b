#pragma once

#include <set>
#include <string_view>

#include "orrery/realtime/kernel_files.hpp"

namespace orrery {

using CpuSet = std::set<int>;

/// Reads the kernel's spelling, "0,2-5", as far as it makes sense.
CpuSet parse_cpu_list(std::string_view text);

/// The CPUs that `isolcpus=` keeps ordinary threads off.
CpuSet isolated_cpus(const KernelFiles& files);

/// Where the process could run when it started, whatever its threads have been confined to since.
const CpuSet& starting_cpus();

/// Where the calling thread may run.
CpuSet current_cpus();

/// Moves the calling thread. Fails if none of the CPUs is online and in the process's cpuset.
bool confine_to(const CpuSet& cpus);

}  // namespace orrery

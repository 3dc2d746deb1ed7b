#pragma once

#include "orrery/realtime/finding.hpp"
#include "orrery/realtime/kernel_files.hpp"

// The doctor's checks that only read the host's settings. `cpu` is the real-time thread's.

namespace orrery {

Finding check_kernel(const KernelFiles& files);
Finding check_throttling(const KernelFiles& files);
Finding check_isolation(const KernelFiles& files, int cpu);
Finding check_governor(const KernelFiles& files, int cpu);
Finding check_clock_source(const KernelFiles& files);
Finding check_virtual_machine(const KernelFiles& files);

}  // namespace orrery

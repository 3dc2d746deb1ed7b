#pragma once

#include <optional>
#include <vector>

#include "orrery/realtime/cpu_set.hpp"
#include "orrery/realtime/denial.hpp"
#include "orrery/realtime/kernel_files.hpp"

namespace orrery {

/// The CPUs for real-time threads, best first.
std::vector<int> preferred_cpus(const KernelFiles& files);

/// Holds the calling thread on one CPU, from acquire() until it ends on the same thread.
class CpuPin {
 public:
  CpuPin() = default;
  CpuPin(const CpuPin&) = delete;
  CpuPin& operator=(const CpuPin&) = delete;
  ~CpuPin();

  /// Without a wish: the last isolated CPU, else the last that the process started with.
  Granted acquire(std::optional<int> wish, const KernelFiles& files);

  /// Nothing until it is granted.
  [[nodiscard]] std::optional<int> cpu() const { return cpu_; }

 private:
  CpuSet before_ = current_cpus();
  std::optional<int> cpu_;
};

}  // namespace orrery

#pragma once

#include <cfenv>
#include <limits>

namespace orrery {

/// Whether this thread rounds to nearest and keeps subnormal numbers. It is found by arithmetic,
/// since the standard library tells neither of flushing nor of SSE's own rounding.
inline bool has_default_float_modes() noexcept {
  const volatile double little = 0x1p-60;
  const volatile double least_normal = std::numeric_limits<double>::min();
  return 1 + little == 1 && 1 - little == 1 &&
         1.5 * std::numeric_limits<double>::min() - least_normal > 0;
}

/// Puts the thread's floating-point modes back. Merely loading a library that was built with
/// -ffast-math has tiny numbers flushed to zero, and would change what other models compute.
class KeptFloatModes {
 public:
  KeptFloatModes() { std::fegetenv(&modes_); }
  KeptFloatModes(const KeptFloatModes&) = delete;
  KeptFloatModes& operator=(const KeptFloatModes&) = delete;
  ~KeptFloatModes() { std::fesetenv(&modes_); }

 private:
  std::fenv_t modes_{};
};

}  // namespace orrery

#pragma once

#include <cfenv>

namespace orrery {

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

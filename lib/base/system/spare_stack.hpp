#pragma once

#include <csignal>
#include <cstddef>
#include <vector>

namespace orrery {

/// Where this thread's signal handlers run. When a model overflows the thread's own stack, the one
/// that makes the outputs safe and closes the run file could not be called otherwise.
class SpareStack {
 public:
  SpareStack() {
    // A sanitizer brings its own.
    if (stack_t present{}; sigaltstack(nullptr, &present) == 0 && present.ss_flags == SS_DISABLE) {
      memory_.resize(std::size_t{256} << 10U);
      const stack_t spare{.ss_sp = memory_.data(), .ss_size = memory_.size()};
      sigaltstack(&spare, nullptr);
    }
  }
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack() {
    if (const stack_t none{.ss_flags = SS_DISABLE}; !memory_.empty()) {
      sigaltstack(&none, nullptr);
    }
  }

 private:
  std::vector<std::byte> memory_;
};

}  // namespace orrery

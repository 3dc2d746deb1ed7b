#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include <gtest/gtest.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "orrery/realtime/kernel_files.hpp"

// Privileges cannot be had back, so a test that gives them up runs in a child process.

namespace orrery {

/// The sanitizers replace mlock and mlockall with functions that do nothing.
#ifdef ORRERY_SANITIZED
inline constexpr bool locking_is_real = false;
#else
inline constexpr bool locking_is_real = true;
#endif

/// Fails the test if an expectation in `body` fails, or if it crashes.
inline void in_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    body();
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0) << "the child's wait status";
}

inline void drop_capability(int capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  ASSERT_EQ(syscall(SYS_capget, &header, sets.data()), 0);
  sets.at(CAP_TO_INDEX(capability)).effective &= ~CAP_TO_MASK(capability);
  ASSERT_EQ(syscall(SYS_capset, &header, sets.data()), 0);
}

inline void set_limit(int resource, rlim_t soft, rlim_t hard) {
  const rlimit limit{.rlim_cur = soft, .rlim_max = hard};
  ASSERT_EQ(setrlimit(resource, &limit), 0);
}

inline void forbid_fifo() {
  drop_capability(CAP_SYS_NICE);
  set_limit(RLIMIT_RTPRIO, 0, 0);
}

inline void limit_locking(rlim_t bytes) {
  drop_capability(CAP_IPC_LOCK);
  set_limit(RLIMIT_MEMLOCK, bytes, bytes);
}

/// By the kernel's own count.
inline rlim_t locked_bytes() {
  const auto kibibytes = KernelFiles().field("proc/self/status", "VmLck");
  return std::strtoull(kibibytes.c_str(), nullptr, 10) * 1024;
}

}  // namespace orrery

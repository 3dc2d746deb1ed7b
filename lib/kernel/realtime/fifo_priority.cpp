#include "orrery/realtime/fifo_priority.hpp"

#include <cstdlib>
#include <sstream>
#include <string>

#include <fmt/format.h>
#include <linux/capability.h>
#include <sched.h>

#include "orrery/realtime/resource_limit.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {
namespace {

constexpr int lowest_priority = 1;
constexpr int highest_priority = 99;

/// Always with SCHED_RESET_ON_FORK, on the way back too: only a privileged thread may clear it.
bool schedule(int policy, int priority) {
  const sched_param parameters{.sched_priority = priority};
  return sched_setscheduler(0, policy | SCHED_RESET_ON_FORK, &parameters) == 0;
}

/// The process's group under the v1 cpu controller, from a line such as "3:cpu,cpuacct:/rack".
std::optional<std::string> cpu_cgroup(const KernelFiles& files) {
  std::istringstream lines(files.text("proc/self/cgroup"));
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, group)) {
    if (fmt::format(",{},", controllers).find(",cpu,") != std::string::npos) {
      return group;
    }
  }
  return std::nullopt;
}

bool may_exceed_priority_limit(const KernelFiles& files) {
  const auto capabilities = files.field("proc/thread-self/status", "CapEff");
  return (std::strtoull(capabilities.c_str(), nullptr, 16) & CAP_TO_MASK(CAP_SYS_NICE)) != 0;
}

/// The kernel says EPERM whatever the cause.
Granted explain_refusal(int priority, rlim_t limit, const KernelFiles& files) {
  if (limit < static_cast<rlim_t>(priority) && !may_exceed_priority_limit(files)) {
    // Whoever lacks this limit nearly always lacks the other, so one edit should mend both.
    return denial(
        fmt::format("SCHED_FIFO priority {} is denied: the rtprio limit is {}", priority, limit),
        fmt::format("set LimitRTPRIO={0} and LimitMEMLOCK=infinity in the systemd unit, or add "
                    "\"USER - rtprio {0}\" and \"USER - memlock unlimited\" to "
                    "/etc/security/limits.conf and log in again",
                    priority));
  }
  return check_cgroup_budget(files).and_then([]() -> Granted {
    return denial("SCHED_FIFO is denied by a sandbox, or by a cgroup with no real-time budget",
                  "turn off RestrictRealtime= in the systemd unit, give the container an rtprio "
                  "limit, or run sysctl kernel.sched_rt_runtime_us=-1");
  });
}

}  // namespace

FifoPriority::~FifoPriority() {
  guard_.stop();
  if (before_) {
    schedule(before_->policy, before_->priority);
  }
}

Granted FifoPriority::acquire(int priority, const KernelFiles& files) {
  if (priority < lowest_priority || priority > highest_priority) {
    return denial(fmt::format("SCHED_FIFO has no priority {}", priority),
                  fmt::format("set bench.realtime.priority between {} and {}", lowest_priority,
                              highest_priority));
  }
  const auto limit = raise_soft_limit(RLIMIT_RTPRIO);
  sched_param parameters{};
  sched_getparam(0, &parameters);
  const Scheduling before{sched_getscheduler(0), parameters.sched_priority};
  if (!schedule(SCHED_FIFO, priority)) {
    return explain_refusal(priority, limit, files);
  }
  before_ = before;
  if (!guard_.start(priority)) {
    return denial("SCHED_FIFO cannot be kept from starving the host: " + errno_text(),
                  "allow one more thread and timer_create (TasksMax=, LimitSIGPENDING= and "
                  "SystemCallFilter= in a systemd unit)");
  }
  return {};
}

Granted check_cgroup_budget(const KernelFiles& files) {
  const auto group = cpu_cgroup(files);
  const bool budgets_apply = files.number("proc/sys/kernel/sched_rt_runtime_us") != -1;
  if (!group || !budgets_apply ||
      files.number(fmt::format("sys/fs/cgroup/cpu{}/cpu.rt_runtime_us", *group)) != 0) {
    return {};
  }
  return denial(fmt::format("SCHED_FIFO is denied: cgroup {} has no real-time budget", *group),
                "write a budget such as 950000 to cpu.rt_runtime_us in that cgroup and those above "
                "it, or run sysctl kernel.sched_rt_runtime_us=-1");
}

}  // namespace orrery

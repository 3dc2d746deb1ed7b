#include "orrery/realtime/host_checks.hpp"

#include <chrono>
#include <sstream>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "orrery/core/time.hpp"
#include "orrery/realtime/cpu_set.hpp"

namespace orrery {
namespace {

bool has_word(std::string_view text, std::string_view word) {
  return fmt::format(" {} ", text).find(fmt::format(" {} ", word)) != std::string::npos;
}

/// What a PREEMPT_DYNAMIC kernel is set to. Only root can read debugfs: "none (voluntary) full".
std::string dynamic_preemption(const KernelFiles& files) {
  std::istringstream choices(files.text("sys/kernel/debug/sched/preempt"));
  for (std::string choice; choices >> choice;) {
    if (choice.starts_with('(')) {
      return choice.substr(1, choice.size() - 2);
    }
  }
  constexpr std::string_view option = "preempt=";
  std::string model = "default";
  std::istringstream arguments(files.text("proc/cmdline"));
  for (std::string argument; arguments >> argument;) {
    if (argument.starts_with(option)) {
      model = argument.substr(option.size());
    }
  }
  return model;
}

/// Processors other than x86 have no flag for it, but their firmware names the maker.
bool is_virtual(const KernelFiles& files) {
  const auto vendor = files.text("sys/class/dmi/id/sys_vendor");
  return has_word(files.field("proc/cpuinfo", "flags"), "hypervisor") ||
         !files.text("sys/hypervisor/type").empty() || vendor == "QEMU" ||
         vendor.starts_with("VMware") ||
         has_word(files.text("sys/class/dmi/id/product_name"), "Virtual");
}

}  // namespace

Finding check_kernel(const KernelFiles& files) {
  const std::string check = "kernel";
  const auto version = files.text("proc/sys/kernel/version");
  const auto with = [&](std::string_view preemption) {
    return fmt::format("Linux {} with {}", files.text("proc/sys/kernel/osrelease"), preemption);
  };
  if (has_word(version, "PREEMPT_RT") || files.number("sys/kernel/realtime") == 1) {
    return {check, Grade::ok, with("PREEMPT_RT")};
  }
  const std::string fix = "boot a PREEMPT_RT kernel (on Debian, linux-image-rt-amd64 or -arm64)";
  if (has_word(version, "PREEMPT_DYNAMIC")) {
    const auto model = dynamic_preemption(files);
    return {check, Grade::warning,
            with((model == "none" ? "no" : model) + " preemption, not PREEMPT_RT"),
            model == "full" ? fix : fix + ", or at least boot this one with preempt=full"};
  }
  const std::string model = has_word(version, "PREEMPT") ? "full" : "voluntary or no";
  return {check, Grade::warning, with(model + " preemption, not PREEMPT_RT"), fix};
}

Finding check_throttling(const KernelFiles& files) {
  const std::string check = "throttling";
  const std::string fix = "run sysctl kernel.sched_rt_runtime_us=-1, and keep it in /etc/sysctl.d";
  const auto runtime = files.number("proc/sys/kernel/sched_rt_runtime_us");
  const auto period = files.number("proc/sys/kernel/sched_rt_period_us");
  if (!runtime || !period) {
    return {check, Grade::warning, "the setting cannot be read", fix};
  }
  if (*runtime < 0 || *runtime >= *period) {
    return {check, Grade::ok, "off"};
  }
  return {check, Grade::warning,
          fmt::format("a busy real-time thread is stopped for {} in every {}",
                      format_rounded(std::chrono::microseconds(*period - *runtime)),
                      format_rounded(std::chrono::microseconds(*period))),
          fix};
}

Finding check_isolation(const KernelFiles& files, int cpu) {
  const std::string check = "isolated cores";
  const auto isolated = isolated_cpus(files);
  if (isolated.contains(cpu)) {
    return {check, Grade::ok, fmt::format("CPU {} is isolated", cpu)};
  }
  const auto found = fmt::format("CPU {} is shared with other work", cpu);
  if (!isolated.empty()) {
    return {
        check, Grade::warning, found,
        fmt::format("set bench.realtime.cpu to an isolated CPU ({}), and allow it in the cpuset",
                    fmt::join(isolated, ", "))};
  }
  const auto online = parse_cpu_list(files.text("sys/devices/system/cpu/online"));
  if (online.size() == 1) {
    return {check, Grade::warning, found, "use a host with two or more CPUs, and isolate one"};
  }
  // The boot CPU keeps the timer tick whatever nohz_full says.
  const int best = cpu != 0 || online.empty() ? cpu : *online.rbegin();
  return {check, Grade::warning, found,
          fmt::format("boot with isolcpus={0} nohz_full={0} rcu_nocbs={0}", best)};
}

Finding check_governor(const KernelFiles& files, int cpu) {
  const std::string check = "governor";
  const auto path = fmt::format("sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", cpu);
  const auto governor = files.text(path);
  if (governor.empty()) {
    return {check, Grade::ok, fmt::format("the kernel does not scale CPU {}'s frequency", cpu)};
  }
  const auto found = fmt::format("{} on CPU {}", governor, cpu);
  if (governor == "performance") {
    return {check, Grade::ok, found};
  }
  return {check, Grade::warning, found, fmt::format("write \"performance\" to /{}", path)};
}

Finding check_clock_source(const KernelFiles& files) {
  const std::string check = "clock source";
  const std::string folder = "sys/devices/system/clocksource/clocksource0/";
  const auto source = files.text(folder + "current_clocksource");
  if (source.empty()) {
    return {check, Grade::warning, "the setting cannot be read", "mount /sys"};
  }
  const auto fix =
      has_word(files.text(folder + "available_clocksource"), "tsc")
          ? fmt::format("write \"tsc\" to /{}current_clocksource", folder)
          : "see in dmesg why the kernel rejected the CPU's own counter, and update the firmware";
  if (source.ends_with("jiffies")) {
    return {check, Grade::problem, source + ", which moves only at each timer tick", fix};
  }
  if (source == "hpet" || source == "acpi_pm" || source == "pit") {
    return {check, Grade::warning, source + ", which is slow to read", fix};
  }
  return {check, Grade::ok, source};
}

Finding check_virtual_machine(const KernelFiles& files) {
  const std::string check = "virtual machine";
  if (!is_virtual(files)) {
    return {check, Grade::ok, "none seen"};
  }
  return {check, Grade::warning, "the hypervisor can take the CPU away at any moment",
          "run on bare metal, or give each virtual CPU a physical core of its own"};
}

}  // namespace orrery

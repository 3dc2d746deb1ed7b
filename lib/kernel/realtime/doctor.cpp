#include "orrery/realtime/doctor.hpp"

#include <algorithm>
#include <string>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <sched.h>

#include "orrery/core/histogram.hpp"
#include "orrery/realtime/cpu_pin.hpp"
#include "orrery/realtime/fifo_priority.hpp"
#include "orrery/realtime/host_checks.hpp"
#include "orrery/realtime/memory_lock.hpp"
#include "orrery/realtime/system_clock.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

Finding problem(std::string check, const Denial& denied) {
  return {std::move(check), Grade::problem, denied.cause, denied.fix};
}

Finding try_pinning(CpuPin& pin, std::optional<int> wish, const KernelFiles& files) {
  const std::string check = "affinity";
  if (const auto granted = pin.acquire(wish, files); !granted) {
    return problem(check, granted.error());
  }
  return {check, Grade::ok, fmt::format("pinned to CPU {}", *pin.cpu())};
}

Finding try_fifo(int priority, const KernelFiles& files) {
  const std::string check = "FIFO permission";
  FifoPriority fifo;
  const auto granted =
      check_cgroup_budget(files).and_then([&] { return fifo.acquire(priority, files); });
  if (!granted) {
    return problem(check, granted.error());
  }
  return {check, Grade::ok, fmt::format("SCHED_FIFO priority {} is granted", priority)};
}

Finding try_locking() {
  const std::string check = "memlock";
  MemoryLock lock;
  if (const auto granted = lock.acquire(); !granted) {
    return problem(check, granted.error());
  }
  if (!lock.covers_future()) {
    return {check, Grade::warning, "limited: memory allocated during a run is not locked",
            std::string(how_to_unlimit_locking)};
  }
  return {check, Grade::ok, "unlimited"};
}

/// Tries each part of a promotion apart, so that one denial does not hide the next.
std::vector<Finding> run_checks(const RealtimeRequest& request, const KernelFiles& files) {
  CpuPin pin;
  const auto pinning = try_pinning(pin, request.cpu, files);
  const int cpu = pin.cpu().value_or(sched_getcpu());
  return {check_kernel(files),
          pinning,
          try_fifo(request.priority, files),
          try_locking(),
          check_throttling(files),
          check_isolation(files, cpu),
          check_governor(files, cpu),
          check_clock_source(files),
          check_virtual_machine(files)};
}

WakeUpLatency measure_latency(Duration duration) {
  constexpr Duration interval = 1ms;
  SystemClock clock;
  Histogram<5> lateness;
  const auto start = clock.now();
  auto woken = start;
  do {
    // Counted from the last wake-up, so that one long stall is one sample and not many.
    const auto deadline = woken + interval;
    clock.sleep_until(deadline);
    woken = clock.now();
    lateness.record(woken - deadline);
  } while (woken - start < duration);
  return {lateness.quantile(0.5), lateness.quantile(0.99), lateness.quantile(0.999),
          lateness.max()};
}

Finding judge_latency(const HostReport& report) {
  const std::string check = "wake-up latency";
  const auto found = fmt::format("at most {} {}", format_rounded(report.latency.max),
                                 report.realtime ? "on SCHED_FIFO" : "at normal priority");
  if (report.realtime && report.shortest_dt) {
    return {check, Grade::ok, found};
  }
  return {check, report.shortest_dt ? Grade::warning : Grade::problem, found,
          "mend the other findings, and measure again"};
}

HostReport examine_on_this_thread(const DoctorOptions& options) {
  HostReport report{.findings = run_checks(options.request, KernelFiles(options.root))};
  sharpen_timers();
  const auto promotion = RealtimeThread::promote(options.request);
  report.realtime = promotion.has_value();
  report.latency = measure_latency(options.duration);
  report.shortest_dt = shortest_dt_for(report.latency);
  report.findings.push_back(judge_latency(report));
  return report;
}

}  // namespace

bool HostReport::fit() const {
  return std::ranges::count(findings, Grade::problem, &Finding::grade) == 0;
}

HostReport examine_host(const DoctorOptions& options) {
  HostReport report;
  std::thread([&] { report = examine_on_this_thread(options); }).join();
  return report;
}

std::optional<Duration> shortest_dt_for(const WakeUpLatency& latency) {
  constexpr Duration longest = 1s;
  for (Duration decade = 100us; decade <= longest; decade *= 10) {
    for (const Duration dt : {decade, 2 * decade, 5 * decade}) {
      if (dt <= longest && latency.p999 <= dt / 4 && latency.max < dt) {
        return dt;
      }
    }
  }
  return std::nullopt;
}

}  // namespace orrery

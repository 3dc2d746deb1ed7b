#include "orrery/realtime/doctor.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/cli/views.hpp"
#include "orrery/core/handle.hpp"
#include "orrery/core/text.hpp"
#include "orrery/rpc/rpc_error.hpp"
#include "orrery/system/child_process.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

Result<DoctorOptions> read_options(const Arguments& arguments) {
  DoctorOptions options;
  if (arguments.has("--duration")) {
    options.duration = parse_duration(arguments.one("--duration")).value_or(0s);
    if (options.duration < 10ms || options.duration > 24h) {
      return failure("--duration takes a time from 10ms to 24h");
    }
  }
  if (arguments.has("--cpu")) {
    const auto cpu = parse_integer(arguments.one("--cpu")).value_or(-1);
    if (cpu < 0 || cpu > 65'535) {
      return failure("--cpu takes the number of a CPU, counted from 0");
    }
    options.request.cpu = static_cast<int>(cpu);
  }
  return options;
}

/// Some hosts allow the namespace and then deny what it is for, so this mounts in it too.
Finding try_user_namespaces() {
  auto child = ChildProcess::copy([] {
    // Not by unshare(), which refuses a process that has a second thread, as a sanitizer's has.
    constexpr long flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | SIGCHLD;
    const auto probe = static_cast<pid_t>(syscall(SYS_clone, flags, 0L, 0L, 0L, 0L));
    if (probe == 0) {
      syscall(SYS_exit, mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ? 1 : 0);
    }
    if (int status = 0; probe < 0 || waitpid(probe, &status, 0) != probe || status != 0) {
      _exit(1);
    }
  });
  if (child && child->fate(10s) && child->has_succeeded()) {
    return {.check = "namespaces", .grade = Grade::ok, .found = "user namespaces are allowed"};
  }
  return {.check = "namespaces",
          .grade = Grade::warning,
          .found = "user namespaces are denied, so no flight program of type linux can run",
          .fix =
              "sysctl user.max_user_namespaces=10000; on Debian also "
              "kernel.unprivileged_userns_clone=1, and on Ubuntu "
              "kernel.apparmor_restrict_unprivileged_userns=0. A container has to allow them too."};
}

Json report_json(const HostReport& report) {
  constexpr std::array<std::string_view, 3> grades{"ok", "warning", "problem"};
  auto findings = Json::array();
  for (const auto& finding : report.findings) {
    findings.push_back({{"check", finding.check},
                        {"grade", grades.at(index_of(finding.grade))},
                        {"found", finding.found},
                        {"fix", finding.fix.empty() ? Json() : Json(finding.fix)}});
  }
  const auto& [p50, p99, p999, max] = report.latency;
  return {
      {"ok", report.fit()},
      {"realtime", report.realtime},
      {"findings", findings},
      {"latency_ns",
       {{"p50", p50.count()}, {"p99", p99.count()}, {"p999", p999.count()}, {"max", max.count()}}},
      {"shortest_dt", report.shortest_dt ? Json(format_seconds(*report.shortest_dt)) : Json()}};
}

std::string describe(const Json& report) {
  Table table;
  for (const auto& finding : report["findings"]) {
    table.add(
        {view::cell(finding["grade"]), view::cell(finding["check"]), view::cell(finding["found"])});
    if (!finding["fix"].is_null()) {
      table.add({"", "", "fix: " + view::cell(finding["fix"])});
    }
  }
  const auto& dt = report["shortest_dt"];
  return table.text() +
         (report["ok"] ? "\nThis host is fit for real time."
                       : "\nThis host is NOT fit for real time.") +
         (dt.is_null() ? " It can hold no dt of a second or less.\n"
                       : " The shortest dt that it held just now is " + view::cell(dt) + " s.\n");
}

int doctor(const Arguments& arguments, Output& output) {
  const auto options = value_or_refuse(read_options(arguments));
  auto namespaces = try_user_namespaces();  // While this process has only one thread.
  auto report = examine_host(options);
  report.findings.push_back(std::move(namespaces));
  return output.report(report_json(report), describe,
                       report.fit() ? 0 : static_cast<int>(Blame::host));
}

}  // namespace

Subcommand doctor_command() {
  using enum Argument::Count;
  return {"doctor",
          "Tell whether this host is fit for real time, and what to mend",
          {{"--cpu", optional, "Measure on this CPU", "N"},
           {"--duration", optional, "Measure for this long; 2s by default", "TIME"}},
          doctor};
}

}  // namespace orrery

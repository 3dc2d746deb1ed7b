#include <fmt/core.h>

#include "daemon/cli/debug.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/cli/views.hpp"
#include "daemon/console_log.hpp"
#include "daemon/simulator_process.hpp"
#include "orrery/methods/reports.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_parameters_shown = 60;

view::Units units_of(const Simulation& simulation) {
  view::Units units;
  for (const auto* table : {&simulation.parameters.slots(), &simulation.commands.slots()}) {
    for (const auto& slot : *table) {
      units.try_emplace(slot.port.name, slot.unit());
      units.try_emplace(slot.qualified_name(), slot.unit());
    }
  }
  return units;
}

std::string describe_progress(const Run& run) {
  const auto& master = run.master();
  const auto& settings = master.simulation().settings;
  const auto progress = master.progress();
  auto text = fmt::format("{}  {:.1f} s", state_name(progress.state),
                          to_seconds(progress.time.time_since_epoch()));
  if (settings.stop_time != never && settings.stop_time > settings.start_time) {
    text += fmt::format(" of {} s ({:.0f}%)", format_seconds(settings.stop_time),
                        100 * to_seconds(progress.time - settings.start_time) /
                            to_seconds(settings.stop_time - settings.start_time));
  }
  if (const auto* meter = master.executive().meter()) {
    text += fmt::format("  lateness p99 {}  overruns {}",
                        format_rounded(meter->lateness().quantile(0.99)), meter->overruns());
  }
  if (const auto on = master.timeline().waiting_on(); !on.view().empty()) {
    text.append("  waiting on ").append(on.view());
  }
  return run.stall() ? text + "  " + run.stall()->describe() : text;
}

RunRequest request_of(const Arguments& arguments) {
  const auto path = [&](std::string_view option) -> std::optional<std::filesystem::path> {
    return arguments.has(option) ? std::optional(arguments.one(option)) : std::nullopt;
  };
  return {.source = {arguments.one("SCENARIO"), arguments.all("--set")},
          .record = path("--record"),
          .restore = path("--restore"),
          .overwrite = arguments.has("--overwrite"),
          .must_save = true};
}

/// A run that went well has still not done what was asked if a file could not be written.
bool has_failed_to_record(const Run& run) {
  const auto warnings = run.journal().warnings();
  return std::any_of(warnings.begin(), warnings.end(), [](const auto& warning) {
    return warning.kind == "recording_failed" || warning.kind == "checkpoint_failed";
  });
}

/// `orrery run`: one run, from loading to its summary.
class Foreground {
 public:
  Foreground(const Arguments& arguments, Output& output) : arguments_(arguments), output_(output) {}

  int run() {
    supervisor_.on_ended = [this](const Run& run) { on_ended(run); };
    supervisor_.load(request_of(arguments_),
                     [this](const LoadOutcome& outcome) { on_loaded(outcome); });
    supervisor_.forbid_loading("this is orrery run, which has one run; use orreryd for more");

    const bool is_clean = process_.run([this](MonotonicTime now) { on_poll(now); });
    if (!exit_status_) {
      report_unfinished();
    }
    if (!is_clean) {
      process_.abandon(*exit_status_);
    }
    return *exit_status_;
  }

 private:
  void on_loaded(const LoadOutcome& outcome) {
    if (process_.shutdown_reason()) {
      return;
    }
    if (!outcome) {
      give_up(rpc_error(outcome.error()));
      return;
    }
    if (arguments_.has("--socket")) {
      if (const auto listening = process_.listen(arguments_.one("--socket"), {}); !listening) {
        give_up(rpc_error(listening.error()));
        return;
      }
    }
    const auto& master = supervisor_.run()->master();
    if (master.simulation().settings.stop_time == never) {
      log_.write({.message = "there is no simulation.stop_time; press Ctrl-C to stop"});
    }
    const auto refused = [this](const Error& error) { give_up(rpc_error(error)); };
    if (gdb_) {
      gdb_->start_run(process_, refused);
    } else {
      process_.start_run(arguments_.has("--arm"), refused);
    }
  }

  void on_poll(MonotonicTime now) {
    const auto* run = supervisor_.run();
    if (run == nullptr || process_.shutdown_reason()) {
      return;
    }
    if (run->stall() && run->stall()->is_past_timeout) {
      report_unfinished();
      process_.abandon(*exit_status_);
    }
    if (now >= next_progress_) {
      next_progress_ = now + 100ms;
      log_.show_progress(describe_progress(*run));
    }
  }

  void on_ended(const Run& run) {
    if (!exit_status_) {
      report(summary_json(run), &run.master());
      if (exit_status_ == 0 && has_failed_to_record(run)) {
        exit_status_ = static_cast<int>(Blame::host);
      }
    }
    process_.shut_down("the run has ended");
  }

  void report_unfinished() {
    const auto* run = supervisor_.run();
    if (run != nullptr && has_ended(run->master().progress().state)) {  // It waits for the disk.
      supervisor_.abandon();
      on_ended(*run);
    } else if (run != nullptr && run->stall()) {
      const auto* advice = run->stall()->is_past_timeout
                               ? "; if it needs longer, raise simulation.sync_timeout"
                               : "";
      report(abandoned_summary_json(run, RunState::failed, run->stall()->describe() + advice));
    } else {
      report(
          abandoned_summary_json(run, RunState::stopped, process_.shutdown_reason().value_or("")));
    }
  }

  void report(const Json& summary, const SimulationMaster* master = nullptr) {
    log_.show_progress("");
    const auto describe = [master](const Json& json) {
      const auto& parameters = json["parameters"];
      if (parameters.size() > max_parameters_shown) {
        return fmt::format("{}\n--json gives all {} parameters.\n", view::status(json),
                           parameters.size());
      }
      return view::status(json) +
             (master != nullptr ? '\n' + view::values(parameters, units_of(master->simulation()))
                                : "");
    };
    const auto blame = master != nullptr ? master->outcome().blame : Blame::run;
    exit_status_ = output_.report(summary, describe,
                                  summary["result"] == "failed" ? static_cast<int>(blame) : 0);
  }

  void give_up(const RpcError& error) {
    exit_status_ = output_.fail(error);
    process_.shut_down("abandoned");
  }

  const Arguments& arguments_;
  Output& output_;
  std::optional<GdbStart> gdb_ = GdbStart::of(arguments_);
  ConsoleLog log_{ConsoleLog::Mode::never_waits};
  SimulatorProcess process_{log_, {}, arguments_.has("--allow-io")};
  Supervisor& supervisor_ = process_.supervisor();
  MonotonicTime next_progress_;
  std::optional<int> exit_status_;
};

}  // namespace

Subcommand run_command() {
  return {"run",
          "Run a scenario in the foreground, and print its summary",
          {scenario_argument,
           set_argument,
           {"--record", Argument::Count::optional, "Write a run file", "FILE"},
           {"--restore", Argument::Count::optional, "Begin from a checkpoint", "FILE"},
           {"--allow-io", Argument::Count::flag,
            "Let a restore by replay reach devices and the network"},
           {"--overwrite", Argument::Count::flag, "Let the files that it writes replace others"},
           {"--arm", Argument::Count::flag, "Let real devices transmit and drive their lines"},
           gdb_argument,
           gdb_at_argument,
           gdb_emulator_argument,
           keep_armed_argument},
          [](const Arguments& arguments, Output& output) {
            return Foreground(arguments, output).run();
          }};
}

}  // namespace orrery

#include "daemon/service.hpp"

#include <cstdio>
#include <fstream>

#include <poll.h>
#include <unistd.h>

#include "daemon/console_log.hpp"
#include "daemon/crash_guard.hpp"
#include "daemon/simulator_process.hpp"
#include "daemon/systemd.hpp"
#include "orrery/methods/reports.hpp"
#include "orrery/run/arming_mark.hpp"
#include "orrery/system/fresh_file.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

Result<> prepare_state_directory(const fs::path& directory) {
  if (directory.empty()) {
    return {};
  }
  std::error_code error;
  fs::create_directories(directory, error);
  if (error || access(directory.c_str(), W_OK) != 0) {
    return failure("cannot write to the state directory " + directory.string() + ": " +
                       (error ? error.message() : errno_text()),
                   Blame::host);
  }
  return {};
}

std::optional<RunFolder> run_folder_of(const ServiceOptions& options) {
  if (options.state_directory.empty() || options.record_budget == 0) {
    return std::nullopt;
  }
  std::error_code unknown;
  return RunFolder{fs::absolute(options.state_directory, unknown) / "runs", options.record_budget};
}

bool is_summary(const fs::path& file) {
  std::ifstream text(file);
  const auto json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return json.is_object() && json.contains("result") && json.contains("digest");
}

void keep_summary(const Run& run, const fs::path& directory, Log& log) {
  const auto file = directory / "last-run.json";
  const auto draft = directory / "last-run.json.new";
  std::error_code unknown;
  const bool is_there = fs::exists(file, unknown);
  const auto progress = run.master().progress();
  if (is_there && progress.state == RunState::stopped && progress.ticks == 0) {
    return;  // It only stood by, and the one before may have failed.
  }
  const auto text = dump(summary_json(run), 2) + '\n';
  if (!create_fresh_file(draft).write_all(text) ||
      (is_there && !is_summary(file) && !set_aside(file)) ||
      std::rename(draft.c_str(), file.c_str()) != 0) {
    const auto cause = errno_text();
    log.write({Severity::error, "cannot keep the summary in " + directory.string() + ": " + cause});
  }
}

/// Any client starts a socket-activated service, even a page that was left open.
bool has_waiting_client(const Descriptor& listener) {
  pollfd waiting{.fd = listener.get(), .events = POLLIN};
  return poll(&waiting, 1, 0) > 0;
}

/// `--start`, and `--arm` if there is a mark.
void start_first_run(SimulatorProcess& process, const std::optional<ArmingMark>& mark,
                     bool was_started_by_client, Log& log) {
  auto objection = mark ? mark->objection() : std::nullopt;
  if (mark && !objection && was_started_by_client) {
    objection = "a client's connection has started the service";
  }
  auto& run = *process.supervisor().run();
  if (objection && run.master().simulation().bench.needs_arming()) {
    run.journal().warn("not_armed", "(bench)",
                       "the run stands by disarmed in spite of --arm: " + *objection +
                           "; check the bench, then use orrery arm and orrery start");
    return;
  }
  process.start_run(mark && !objection, [&log](const Error& error) {
    log.write({Severity::error, "the run stands by: " + error.message});
  });
}

Result<> open_socket(SimulatorProcess& process, Descriptor activated, const ServiceOptions& options,
                     Log& log) {
  if (activated) {
    process.serve(std::move(activated));
    return {};
  }
  return process.listen(options.socket, options.access).map([&] {
    log.write({.message = "listening on " + options.socket});
  });
}

int serve(const ServiceOptions& options, Log& log) {
  // Both change the environment, so they come before any other thread.
  auto activated = take_activated_socket();
  ServiceManager manager;
  const bool was_started_by_client = activated && has_waiting_client(*activated);
  // Before loading, which may crash too.
  std::optional<ArmingMark> mark;
  if (options.arm) {
    mark.emplace(options.state_directory, options.first_run.source);
  }
  SimulatorProcess process(log, run_folder_of(options), options.allows_io);
  auto& supervisor = process.supervisor();
  int exit_status = 0;
  const auto give_up = [&](const LoadFailure& failure) {
    failure.write_to(log);
    ServiceManager::notify("STATUS=" + LogEntry{.message = failure.error.message}.line());
    exit_status = static_cast<int>(failure.error.blame);
    process.shut_down("the service could not start");
  };
  // Clients are served only once the scenario is there, so that the first of them finds it.
  const auto open = [&] {
    if (const auto opened = open_socket(process, std::move(*activated), options, log); !opened) {
      give_up({opened.error()});
      return;
    }
    if (options.start) {
      start_first_run(process, mark, was_started_by_client, log);
    }
    ServiceManager::notify("READY=1");
  };

  if (!options.state_directory.empty()) {
    supervisor.on_ended = [&](const Run& run) { keep_summary(run, options.state_directory, log); };
  }
  if (!activated) {
    give_up({activated.error()});
  } else if (const auto prepared = prepare_state_directory(options.state_directory); !prepared) {
    give_up({prepared.error()});
  } else if (options.first_run.source.file.empty()) {
    open();
  } else {
    supervisor.load(options.first_run, [&](const LoadOutcome& outcome) {
      if (outcome) {
        open();
      } else if (!process.shutdown_reason()) {
        give_up(outcome.error());
      }
    });
  }

  bool is_stopping = false;
  const bool is_clean = process.run([&](MonotonicTime now) {
    if (const auto* run = supervisor.run();
        mark && run != nullptr && run->master().simulation().bench.is_armed()) {
      mark->acknowledge();
    }
    if (!process.shutdown_reason()) {
      manager.poll(supervisor, now);
    } else if (!std::exchange(is_stopping, true)) {
      ServiceManager::notify("STOPPING=1");
    }
  });
  if (!is_clean) {
    const auto* run = supervisor.run();
    const bool is_stuck = run != nullptr && run->stall();
    log.write({Severity::warning,
               "ending without waiting for " + (is_stuck ? run->stall()->culprit : "the models")});
    process.abandon(is_stuck ? static_cast<int>(Blame::run) : exit_status);
  }
  if (mark) {
    mark->remove();
  }
  return exit_status;
}

}  // namespace

int run_service(const ServiceOptions& options) {
  guard_against_crashes();
  JournalLog journal;
  ConsoleLog console(ConsoleLog::Mode::never_waits);
  return JournalLog::is_connected() ? serve(options, journal) : serve(options, console);
}

}  // namespace orrery

#include "daemon/service.hpp"

#include <fstream>

#include <unistd.h>

#include "daemon/console_log.hpp"
#include "daemon/crash_guard.hpp"
#include "daemon/simulator_process.hpp"
#include "daemon/systemd.hpp"
#include "orrery/control/reports.hpp"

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

void keep_summary(const Run& run, const fs::path& directory, Log& log) {
  const auto draft = directory / "last-run.json.new";
  std::error_code error;
  if (std::ofstream(draft) << dump(summary_json(run), 2) << std::endl) {
    fs::rename(draft, directory / "last-run.json", error);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    log.write({Severity::error,
               "cannot keep the summary in " + directory.string() + ": " + error.message()});
  }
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
  SimulatorProcess process(log, run_folder_of(options));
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
      process.start_run(options.arm, [&log](const Error& error) {
        log.write({Severity::error, "the run stands by: " + error.message});
      });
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

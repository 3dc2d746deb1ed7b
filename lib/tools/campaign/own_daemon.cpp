#include "orrery/campaign/own_daemon.hpp"

#include <algorithm>
#include <fstream>

#include <fcntl.h>

#include "orrery/campaign/scenario_outputs.hpp"

namespace orrery::campaign {
namespace {

using namespace std::chrono_literals;

/// More than a daemon waits for a model after SIGTERM.
constexpr Duration least_time_to_clear_up = 3s;

/// ": " and the errors that a daemon logged last, or else where its log is.
std::string last_errors_in(const std::filesystem::path& log) {
  constexpr std::streamoff tail = 4096;
  constexpr std::string_view label = "error: ";
  std::ifstream file(log, std::ios::ate);
  file.seekg(std::max<std::streamoff>(file.tellg(), tail) - tail);
  std::string errors;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) {
      errors += (errors.empty() ? ": " : "; ") + line.substr(label.size());
    }
  }
  return errors.empty() ? "; see " + std::string(OwnDaemon::log_name) : errors;
}

/// A slow disk may need a minute to take the end of a run file. But a case that has used its time
/// up is often one whose model is stuck.
Duration time_to_clear_up(const Deadline& deadline) {
  return std::clamp<Duration>(deadline.left(), least_time_to_clear_up, 60s);
}

}  // namespace

Result<> OwnDaemon::start(const Case& test, const std::filesystem::path& folder) {
  log_ = folder / log_name;
  const Descriptor log(open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!log) {
    return failure("cannot write " + log_.string() + ": " + errno_text());
  }
  // The socket listens before the daemon runs, so the script starts meanwhile and nobody polls.
  // Only the daemon holds it afterwards: if it dies, its clients find out at once.
  auto listening = SocketFile::listen(socket_, {});
  if (!listening) {
    return failure(listening.error().message + "; set TMPDIR to another folder");
  }
  socket_file_.emplace(std::move(listening->first));

  std::vector<std::string> command{sibling_program("orreryd"),
                                   "--record=" + (folder / run_file_name).string()};
  for (const auto& assignment : with_outputs_in(folder, scenario_, test.draw.overrides)) {
    command.push_back("--set=" + assignment);
  }
  command.insert(command.end(), {"--", scenario_});
  return Connection::open(socket_)
      .and_then([&](Connection connection) {
        connection_.emplace(std::move(connection));
        return ChildProcess::start(std::move(command), {}, {log.get(), listening->second.get()},
                                   {.is_socket_activated = true, .ends_gently = true});
      })
      .map([this](ChildProcess daemon) { daemon_.emplace(std::move(daemon)); });
}

Result<std::filesystem::path> OwnDaemon::begin(const Case& test,
                                               const std::filesystem::path& folder,
                                               const Deadline& deadline, Findings& /*findings*/) {
  if (const auto started = start(test, folder); !started) {
    return failure(started.error());
  }
  if (const auto armed = arms_ ? connection_->call("arm", deadline) : Answer(); !armed) {
    return failure("the bench could not be armed: " + armed.error().message);
  }
  return socket_;
}

void OwnDaemon::end(const Deadline& deadline, Findings& findings) {
  if (daemon_) {
    const auto finished = connection_->finish_run(
        true, deadline.for_cleanup(time_to_clear_up(deadline), 300ms), findings);
    const bool is_unresponsive = connection_->is_given_up();
    daemon_->ask_to_end();
    const auto cleanup = deadline.for_cleanup(
        is_unresponsive ? least_time_to_clear_up : time_to_clear_up(deadline), 1600ms);
    while (!daemon_->fate(20ms) && !cleanup.has_passed()) {
    }
    // A daemon that has died never said what it ran, and its end explains more than its silence.
    const bool has_loaded = !findings.result.bench.scenario.empty();
    findings.is_recorded = has_loaded;
    if (!finished && (has_loaded || daemon_->has_succeeded()) && !deadline.is_interrupted()) {
      const auto* cause = is_unresponsive ? "the scenario never finished loading"
                                          : "the simulator was stopped from outside";
      findings.simulator_broke(has_loaded ? finished.error().message : cause);
    } else if (!daemon_->has_succeeded()) {
      findings.simulator_broke("the simulator " + daemon_->fate().value_or("had to be killed") +
                               last_errors_in(log_));
    }
  }
  daemon_.reset();
  connection_.reset();
  socket_file_.reset();
}

}  // namespace orrery::campaign

#include "daemon/simulator_process.hpp"

#include <csignal>
#include <cstdlib>

#include "daemon/registry.hpp"
#include "orrery/realtime/realtime_thread.hpp"
#include "orrery/system/child_process.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr Duration shutdown_grace = 1400ms;
constexpr Duration last_words = 100ms;

}  // namespace

SimulatorProcess::SimulatorProcess(Log& log, std::optional<RunFolder> run_folder, bool allows_io)
    : supervisor_({built_in_registry(), [this] { loop_.wake(); }, sibling_program("orrery"),
                   std::move(run_folder), allows_io},
                  log) {
  allow_many_descriptors();
}

Result<> SimulatorProcess::listen(const std::filesystem::path& path, const SocketAccess& access) {
  return SocketFile::listen(path, access).map([this](auto&& listening) {
    socket_file_.emplace(std::move(listening.first));
    serve(std::move(listening.second));
  });
}

void SimulatorProcess::serve(Descriptor listener) {
  server_.emplace(loop_, supervisor_, std::move(listener));
}

void SimulatorProcess::start_run(bool arm, const std::function<void(const Error&)>& refused) {
  const auto start = [arm](SimulationMaster& master) {
    return (arm ? master.arm() : Attempt<>()).and_then([&] { return master.steering().start(); });
  };
  supervisor_.run()->submit({start, [this, refused](const Result<Progress>& outcome) {
                               // A run that has ended gives its own reason.
                               const auto state = supervisor_.run()->master().progress().state;
                               if (!outcome && !has_ended(state)) {
                                 refused({outcome.error().message, Blame::host});
                               }
                             }});
}

bool SimulatorProcess::run(const std::function<void(MonotonicTime)>& on_poll) {
  loop_.run(
      [&](MonotonicTime now) {
        poll(now);
        on_poll(now);
      },
      [this](std::string_view signal) {
        if (signal == "SIGTSTP") {
          suspend();
        } else {
          shut_down("stopped by " + std::string(signal));
        }
      });
  supervisor_.log().flush(last_words);
  return supervisor_.is_down();
}

void SimulatorProcess::shut_down(const std::string& reason) {
  if (!reason_) {
    reason_ = reason;
    give_up_at_ = std::chrono::steady_clock::now() + shutdown_grace;
    supervisor_.shut_down(reason);
  }
}

void SimulatorProcess::abandon(int exit_status) {
  Bench::make_all_safe();
  socket_file_.reset();
  supervisor_.abandon();
  supervisor_.log().flush(last_words);
  std::_Exit(exit_status);
}

/// Ctrl-Z. Armed terminals would go on answering with old values, and a pulse would not end.
void SimulatorProcess::suspend() {
  if (const auto* run = supervisor_.run(); run != nullptr) {
    const auto& bench = run->master().simulation().bench;
    const bool was_armed = bench.is_armed();
    bench.make_safe();
    if (was_armed && bench.needs_arming()) {
      supervisor_.log().write({Severity::warning,
                               "SIGTSTP has disarmed the bench, and the run pauses; stop it, or "
                               "use orrery arm and orrery start"});
      supervisor_.log().flush(last_words);
    }
  }
  struct sigaction by_default {};
  struct sigaction own {};
  sigaction(SIGTSTP, &by_default, &own);
  raise(SIGTSTP);
  sigaction(SIGTSTP, &own, nullptr);
}

void SimulatorProcess::poll(MonotonicTime now) {
  supervisor_.poll(now);
  supervisor_.log().flush(0ns);
  if (server_) {
    server_->poll();
  }
  if (const auto* run = supervisor_.run();
      std::exchange(generation_, supervisor_.generation()) != supervisor_.generation() &&
      run != nullptr) {
    // A stuck model never yields its CPU, and this thread has to be able to say so.
    if (const auto cpu = run->master().live().realtime_cpu()) {
      keep_off_cpu(*cpu);
    }
  }
  if (reason_ && (supervisor_.is_down() || now > give_up_at_)) {
    loop_.stop();
  }
}

}  // namespace orrery

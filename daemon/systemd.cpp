#include "daemon/systemd.hpp"

#include <cstdlib>

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION  // It would be this file for every entry.
#include <systemd/sd-journal.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

std::string describe(const Run& run) {
  const auto& master = run.master();
  const auto progress = master.progress();
  auto text =
      fmt::format("{}: {} at {} s, {} ticks", printable(run.scenario().name),
                  state_name(progress.state), format_seconds(progress.time), progress.ticks);
  if (const auto* meter = master.executive().meter()) {
    text += fmt::format(", {} overruns{}", meter->overruns(),
                        run.is_realtime() ? "" : ", not real-time");
  }
  if (!has_ended(progress.state) && master.simulation().bench.needs_arming()) {
    text += "; not armed";
  }
  if (const auto on = master.timeline().waiting_on(); !on.view().empty()) {
    text += "; waiting on " + printable(on.view());
  }
  return run.stall() ? text + "; " + run.stall()->describe() : text;
}

}  // namespace

bool JournalLog::is_connected() {
  // The variable is inherited, so it counts only if it names what standard error is now.
  const char* stream = std::getenv("JOURNAL_STREAM");  // NOLINT(concurrency-mt-unsafe): start-up.
  struct stat status {};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

void JournalLog::write(const LogEntry& entry) {
  constexpr std::array priorities{LOG_INFO, LOG_WARNING, LOG_ERR};
  std::vector<std::string> fields{
      "MESSAGE=" + entry.line(), "SYSLOG_IDENTIFIER=orreryd",
      fmt::format("PRIORITY={}", priorities.at(static_cast<std::size_t>(entry.severity)))};
  if (entry.time) {
    fields.push_back("ORRERY_SIM_TIME=" + format_seconds(*entry.time));
  }
  for (const auto& [name, value] : entry.fields) {
    fields.push_back(fmt::format("{}={}", name, printable(value)));
  }
  std::vector<iovec> pieces;
  pieces.reserve(fields.size());
  for (auto& field : fields) {
    pieces.push_back({field.data(), field.size()});
  }
  sd_journal_sendv(pieces.data(), static_cast<int>(pieces.size()));
}

Result<Descriptor> take_activated_socket() {
  const int count = sd_listen_fds(1);
  if (count == 0) {
    return Descriptor();
  }
  if (count != 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, nullptr, 0) <= 0) {
    return failure(
        "socket activation has to pass one listening Unix stream socket; give the socket "
        "unit one ListenStream= with a path, and Accept=no");
  }
  return Descriptor(SD_LISTEN_FDS_START);
}

ServiceManager::ServiceManager() {
  if (std::uint64_t microseconds = 0; sd_watchdog_enabled(1, &microseconds) > 0) {
    feeding_interval_ = std::chrono::microseconds(microseconds / 4);
  }
}

void ServiceManager::notify(const std::string& assignment) {
  sd_notify(0, assignment.c_str());
}

void ServiceManager::poll(const Supervisor& supervisor, MonotonicTime now) {
  const auto* run = supervisor.run();
  if (feeding_interval_ && now - fed_at_ >= *feeding_interval_) {
    const auto heartbeat = run != nullptr ? run->master().heartbeat() : heartbeat_when_fed_ + 1;
    if (std::exchange(heartbeat_when_fed_, heartbeat) != heartbeat) {
      notify("WATCHDOG=1");
      fed_at_ = now;
    }
  }

  const auto state = run != nullptr ? state_name(run->master().progress().state) : "empty";
  if (std::exchange(state_, state) != state || now - status_at_ >= 1s) {
    status_at_ = now;
    const auto status = run != nullptr ? describe(*run) : "empty: no scenario is loaded";
    if (std::exchange(status_, status) != status) {
      notify("STATUS=" + status);
    }
  }
}

}  // namespace orrery

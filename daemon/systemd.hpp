#pragma once

#include <optional>
#include <string>

#include "orrery/run/supervisor.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// Logs structured entries to the journal.
class JournalLog final : public Log {
 public:
  /// Whether standard error leads to the journal.
  static bool is_connected();

  void write(const LogEntry& entry) override;
};

/// The socket that the service manager has passed on, if any.
Result<Descriptor> take_activated_socket();

/// Keeps the service manager informed. Without one, it does nothing.
class ServiceManager {
 public:
  ServiceManager();

  static void notify(const std::string& assignment);

  /// Refreshes the status line, and feeds the watchdog if the scheduler thread has shown life.
  void poll(const Supervisor& supervisor, MonotonicTime now);

 private:
  std::optional<Duration> feeding_interval_;
  MonotonicTime fed_at_;
  std::uint64_t heartbeat_when_fed_ = 0;
  std::string status_;
  std::string_view state_;
  MonotonicTime status_at_;
};

}  // namespace orrery

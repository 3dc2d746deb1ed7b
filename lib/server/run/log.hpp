#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/notices.hpp"

namespace orrery {

enum class Severity { info, warning, error };

struct LogEntry {
  struct Field {
    std::string_view name;  ///< As the journal spells it: ORRERY_CALLER_UID.
    std::string value;
  };

  Severity severity = Severity::info;
  std::string message;
  std::optional<SimTime> time{};
  std::vector<Field> fields{};

  /// One line of printable text, with the simulation time in front.
  [[nodiscard]] std::string line() const;
};

/// Only the I/O thread logs.
class Log {
 public:
  virtual ~Log() = default;
  virtual void write(const LogEntry& entry) = 0;

  /// Writes what has had to wait, giving up when nothing can be written for `patience`.
  virtual void flush(Duration /*patience*/) {}
};

/// Writes to another log, and shows each entry to someone else too.
class TeeLog final : public Log {
 public:
  TeeLog(Log& log, std::function<void(const LogEntry&)> show) : log_(log), show_(std::move(show)) {}

  void write(const LogEntry& entry) override {
    log_.write(entry);
    show_(entry);
  }

  void flush(Duration patience) override { log_.flush(patience); }

 private:
  Log& log_;
  std::function<void(const LogEntry&)> show_;
};

/// Logs what the scheduler thread has had to say since the last call.
void log_notices(Notices& notices, Log& log);

}  // namespace orrery

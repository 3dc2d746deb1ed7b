#pragma once

#include <functional>

#include "orrery/run/log.hpp"

namespace orrery {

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

}  // namespace orrery

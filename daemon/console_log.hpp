#pragma once

#include <string>

#include "orrery/run/log.hpp"

namespace orrery {

/// Logs to standard error. On a terminal it can keep a progress line under the log.
class ConsoleLog final : public Log {
 public:
  /// Whether writing waits for a reader that is behind. If not, up to 1 MiB is kept for flush(),
  /// and the lines beyond that are dropped and counted.
  enum class Mode { waits, never_waits };

  explicit ConsoleLog(Mode mode = Mode::waits);

  void write(const LogEntry& entry) override;
  void flush(Duration patience) override;

  /// An empty text takes the line away.
  void show_progress(const std::string& text);

 private:
  void print(const std::string& text);

  Mode mode_;
  std::string backlog_;
  std::size_t dropped_ = 0;
  bool is_terminal_;
  std::string progress_;
};

}  // namespace orrery

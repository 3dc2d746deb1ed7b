#include "daemon/console_log.hpp"

#include <cerrno>
#include <climits>
#include <utility>

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

constexpr std::size_t max_backlog = std::size_t{1} << 20U;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ConsoleLog::ConsoleLog(Mode mode) : mode_(mode), is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ConsoleLog::write(const LogEntry& entry) {
  constexpr std::array<std::string_view, 3> labels{"", "warning: ", "error: "};
  print(std::string(progress_.empty() ? "" : erase_line)
            .append(labels.at(static_cast<std::size_t>(entry.severity)))
            .append(entry.line() + '\n' + progress_));
}

void ConsoleLog::show_progress(const std::string& text) {
  if (!is_terminal_) {
    return;
  }
  const std::string line(fitted(printable(text), terminal_width() - 1));
  if (std::exchange(progress_, line) != line) {
    print(std::string(erase_line) + progress_);
  }
}

void ConsoleLog::print(const std::string& text) {
  if (backlog_.size() < max_backlog) {
    backlog_ += text;
  } else {
    ++dropped_;
  }
  flush(mode_ == Mode::waits ? std::chrono::hours(24) : Duration::zero());
}

void ConsoleLog::flush(Duration patience) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(patience).count();
  pollfd stream{.fd = STDERR_FILENO, .events = POLLOUT};
  std::size_t sent = 0;
  while (sent < backlog_.size() &&
         TEMP_FAILURE_RETRY(poll(&stream, 1, static_cast<int>(milliseconds))) > 0) {
    // A pipe that polls as writable has room for PIPE_BUF bytes.
    const auto piece = std::string_view(backlog_).substr(sent, PIPE_BUF);
    const auto written = ::write(STDERR_FILENO, piece.data(), piece.size());
    if (written > 0 || (errno != EINTR && errno != EAGAIN)) {
      sent += written > 0 ? static_cast<std::size_t>(written) : piece.size();
    }
  }
  backlog_.erase(0, sent);
  if (backlog_.empty() && dropped_ > 0) {
    backlog_ = "warning: the log was not being read, and " +
               std::to_string(std::exchange(dropped_, 0)) + " lines were dropped\n";
  }
}

}  // namespace orrery

#include "daemon/cli/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "daemon/console_log.hpp"
#include "orrery/config/mistakes.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {

Output::Output(bool as_json)
    : as_json_(as_json), stream_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

bool Output::is_terminal() const {
  return isatty(stream_.get()) != 0;
}

int Output::report(const Json& result, const View& view, int status) {
  if (print(as_json_ ? dump(result, 2) + '\n' : view(result)) || errno == EPIPE) {
    return status;
  }
  const auto cause = errno_text();  // Making the log changes errno.
  ConsoleLog().write({Severity::error, "cannot write the report: " + cause});
  return static_cast<int>(Blame::host);
}

int Output::fail(const RpcError& error) {
  ConsoleLog log;
  const auto mistakes = error.data.is_object() ? error.data.value("errors", Json::array()) : Json();
  for (const auto& mistake : mistakes) {
    const Place place{mistake["file"], mistake["line"], mistake["column"]};
    log.write({.message = Mistake{place, mistake["message"]}.describe()});
  }
  if (mistakes.empty()) {
    log.write({Severity::error, error.message});
  }
  Json result{{"ok", false},
              {"error", {{"code", static_cast<int>(error.code)}, {"message", error.message}}}};
  if (!mistakes.empty()) {
    result["errors"] = mistakes;
  }
  return report(
      result, [](const Json& /*said already*/) { return ""; },
      static_cast<int>(blame_of(error.code)));
}

int report_unprinted() {
  if (errno == EPIPE) {
    return 0;
  }
  const auto cause = errno_text();
  ConsoleLog().write({Severity::error, "cannot write the messages: " + cause});
  return static_cast<int>(Blame::host);
}

}  // namespace orrery

#include "orrery/campaign/interpreter.hpp"

#include <array>
#include <cstdlib>
#include <sstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "orrery/core/text.hpp"
#include "orrery/system/descriptor.hpp"
#include "orrery/system/installed_file.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t max_script_log_mebibytes = 16;
constexpr std::size_t max_output_in_report = 4096;
constexpr std::size_t max_event_size = std::size_t{16} << 20U;

/// Less than a script that only makes checks takes to fill half a pipe.
constexpr auto gathering_time = 2ms;

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  return value != nullptr ? value : "";
}

Result<fs::path> find_node() {
  const auto is_program = [](const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  auto chosen = environment_variable("ORRERY_NODE");
  if (is_program(chosen)) {
    return chosen;
  }
  std::istringstream folders(chosen.empty() ? environment_variable("PATH") : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    for (const auto* name : {"node", "nodejs"}) {
      if (is_program(fs::path(folder) / name)) {
        return fs::path(folder) / name;
      }
    }
  }
  return failure(fmt::format("procedures need Node.js 18 or later, and {}; install the package "
                             "nodejs (apt install nodejs), or name the program in ORRERY_NODE",
                             chosen.empty() ? "there is no node on the PATH"
                                            : quoted(chosen) + " is not a program"),
                 Blame::host);
}

/// A pipe from the script. Only this end is non-blocking.
struct ScriptPipe {
  static constexpr std::size_t capacity = 65'536;

  ScriptPipe() {
    if (std::array<int, 2> ends{}; pipe2(ends.data(), O_CLOEXEC) == 0) {
      ours = Descriptor(ends[0]);
      theirs = Descriptor(ends[1]);
      fcntl(ours.get(), F_SETFL, O_NONBLOCK);
    }
  }

  /// Some of what is there now. At the end of the stream, this end closes.
  std::string read_some() {
    std::array<char, capacity> bytes;  // Not cleared: most reads are short.
    const auto size = ours ? read(ours.get(), bytes.data(), bytes.size()) : -1;
    if (size == 0) {
      ours = Descriptor();
    }
    return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

  Descriptor ours;
  Descriptor theirs;
};

/// Passes a script's events to the findings, and its output to a file.
class ScriptListener {
 public:
  ScriptListener(const fs::path& log, Findings& findings)
      : log_(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)),
        findings_(findings) {}

  Result<ChildProcess> start(std::vector<std::string> command) {
    if (!log_ || !output_.ours || !events_.ours) {
      return failure("cannot start the procedure: " + errno_text());
    }
    const auto output = std::move(output_.theirs);
    const auto events = std::move(events_.theirs);
    return ChildProcess::start(std::move(command), {}, {output.get(), events.get()},
                               {.takes_its_group_along = true});
  }

  [[nodiscard]] bool is_open() const { return output_.ours || events_.ours; }

  /// False if nothing came within `timeout`.
  bool listen(std::chrono::milliseconds timeout) {
    // To be woken for each event would cost the script more than its calls do.
    if (std::exchange(is_keeping_up_, false)) {
      await(POLLHUP, std::min(timeout, gathering_time));
    }
    if (!await(POLLIN, timeout)) {
      return false;
    }
    const auto output = output_.read_some();
    const auto events = events_.read_some();
    keep_output(output);
    pass_on_events(events);
    is_keeping_up_ = output.size() + events.size() < ScriptPipe::capacity / 2;
    return true;
  }

 private:
  bool await(short event, std::chrono::milliseconds timeout) {
    std::array streams{pollfd{output_.ours.get(), event}, pollfd{events_.ours.get(), event}};
    return poll(streams.data(), streams.size(), static_cast<int>(timeout.count())) != 0;
  }

  void keep_output(const std::string& bytes) {
    auto& result = findings_.result;
    result.output += bytes;
    result.output.erase(
        0, std::max(result.output.size(), max_output_in_report) - max_output_in_report);
    logged_ += bytes.size();
    if (log_ && (logged_ > max_script_log_mebibytes << 20U || !log_.write_all(bytes))) {
      log_ = Descriptor();
      result.notes.push_back(
          fmt::format("{} is cut short: the disk is full, or the script printed more than {} MiB",
                      Interpreter::log_name, max_script_log_mebibytes));
    }
  }

  void pass_on_events(std::string_view bytes) {
    for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
      findings_.read_line(std::exchange(line_, {}).append(bytes.substr(0, end)));
      bytes.remove_prefix(end + 1);
    }
    // One that is cut here cannot be read, and so is an error.
    line_ += line_.size() < max_event_size ? bytes : "";
  }

  Descriptor log_;
  std::size_t logged_ = 0;
  ScriptPipe output_;
  ScriptPipe events_;
  std::string line_;
  bool is_keeping_up_ = false;  ///< The last reading left room in the pipes for gathering more.
  Findings& findings_;
};

}  // namespace

Result<Interpreter> Interpreter::find() {
  const auto main = installed_file("share/orrery/procedure/main.mjs");
  if (access(main.c_str(), R_OK) != 0) {
    return failure(
        fmt::format("cannot read {}: {}; install Orrery again", main.string(), errno_text()),
        Blame::host);
  }
  return find_node().map([&](const fs::path& node) { return Interpreter(node, main); });
}

void Interpreter::run(const Json& arguments, const fs::path& folder, const Deadline& deadline,
                      Findings& findings) const {
  ScriptListener listener(folder / log_name, findings);
  auto script = listener.start({node_, main_, dump(arguments)});
  if (!script) {
    findings.script_broke(script.error().message);
    return;
  }
  while (!script->fate(listener.is_open() ? 0ms : 20ms) && !deadline.has_passed()) {
    listener.listen(listener.is_open() ? 20ms : 0ms);
  }
  const bool is_cut_off = !script->fate();
  script->kill();
  // Bounded, as a process that has left the script's group may still write.
  for (const auto cleanup = deadline.for_cleanup(1s, 100ms);
       listener.listen(0ms) && !cleanup.has_passed();) {
  }

  if (is_cut_off && deadline.is_interrupted()) {
    findings.script_broke("the campaign was interrupted during this case");
  } else if (is_cut_off) {
    findings.script_broke(
        fmt::format("the case did not end within its timeout of {} s of wall time{}",
                    format_seconds(deadline.limit()), findings.last_place()));
  } else if (!findings.has_ended() || !script->has_succeeded()) {
    findings.script_broke(fmt::format("Node.js {}{}{}", script->fate().value_or(""),
                                      findings.has_ended() ? "" : " before the procedure's end",
                                      findings.last_place()));
  }
}

}  // namespace orrery::campaign

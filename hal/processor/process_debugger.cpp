#include "orrery/emulator/process_debugger.hpp"

#include <array>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>

#include "orrery/emulator/child_emulator.hpp"

namespace orrery {
namespace {

constexpr WarningKind debugger_attached{
    "debugger_attached", [](std::string_view /*id*/, const Evidence& evidence) {
      return fmt::format(
          "a debugger attached to the program at {} s; if it changes anything, that is not "
          "recorded, and a replay will differ",
          format_seconds(Duration(evidence.integers[0])));
    }};

/// It does not allocate.
bool is_traced(int thread_id) noexcept {
  constexpr std::string_view key = "TracerPid:\t";
  std::array<char, 32> path{};
  fmt::format_to_n(path.data(), path.size() - 1, "/proc/{}/status", thread_id);
  const Descriptor file(open(path.data(), O_RDONLY | O_CLOEXEC));
  std::array<char, 512> bytes{};
  const std::string_view status(
      bytes.data(), std::max<ssize_t>(read(file.get(), bytes.data(), bytes.size() - 1), 0));
  const auto place = status.find(key);
  return place != std::string_view::npos && bytes.at(place + key.size()) != '0';
}

/// GDB takes the threads one by one, and until it has the last, that one could run on.
bool has_untraced_thread(int process_id) {
  std::error_code gone;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", process_id), gone),
       end;
       !gone && task != end; task.increment(gone)) {
    if (!is_traced(std::stoi(task->path().filename()))) {
      return true;
    }
  }
  return false;
}

}  // namespace

Result<GdbTarget> ProcessDebugger::prepare() {
  const auto& symbols = emulator().symbols();
  std::error_code gone;
  if (!std::filesystem::exists(fmt::format("/proc/{}/exe", symbols.process_id()), gone) && !gone) {
    return failure("the flight program is not running", Blame::run);
  }
  return GdbTarget{.image = symbols.image(), .process_id = symbols.process_id()};
}

void ProcessDebugger::check_control() noexcept {
  if (!std::exchange(is_traced_, is_traced(process().thread_id())) && is_traced_) {
    warn_of_change(debugger_attached);
  }
}

void ProcessDebugger::attend(bool is_awaited) {
  if (!process().is_listening()) {
    return;
  }
  if (is_awaited) {
    hold([this](Duration budget) {
      std::this_thread::sleep_for(budget);
      process().check_health();
      return !has_untraced_thread(process().thread_id());
    });
  }
  check_control();
  if (is_traced_) {  // It may be asleep in simulation time. If GDB has stopped it, this waits.
    process().exchange({.kind = message_read});
  }
}

}  // namespace orrery

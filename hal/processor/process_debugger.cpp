#include "orrery/emulator/process_debugger.hpp"

#include <thread>

#include <fmt/format.h>

#include "orrery/debug/process_threads.hpp"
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

}  // namespace

Result<GdbTarget> ProcessDebugger::prepare() {
  const auto& symbols = emulator().symbols();
  const int thread = live_thread_of(symbols.process_id());
  if (thread == 0) {
    return failure("the flight program is not running, so GDB cannot attach");
  }
  post_lookout([&symbols] { return is_traced(symbols.process_id()); });
  return GdbTarget{.image = symbols.image(), .process_id = thread};
}

void ProcessDebugger::check_control() noexcept {
  if (!std::exchange(is_traced_, is_traced(process().thread_id())) && is_traced_) {
    warn_of_change(debugger_attached);
  }
}

bool ProcessDebugger::attend(bool is_awaited) {
  if (!process().is_listening()) {
    return false;
  }
  if (is_awaited) {
    hold([this](Duration budget) {
      std::this_thread::sleep_for(budget);
      process().check_health();
      return is_wholly_traced(process().thread_id());
    });
  }
  check_control();
  if (is_traced_) {  // It may be asleep in simulation time. If GDB has stopped it, this waits.
    process().exchange({.kind = message_read});
  }
  return is_traced_;
}

}  // namespace orrery

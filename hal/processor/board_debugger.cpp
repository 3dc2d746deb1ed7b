#include "orrery/emulator/board_debugger.hpp"

#include <cstdlib>
#include <cstring>

#include <fmt/core.h>
#include <sys/socket.h>

#include "orrery/emulator/child_emulator.hpp"
#include "orrery/rpc/socket_file.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/system/scratch_folder.hpp"

namespace orrery {
namespace {

static_assert(GdbSession::max_breakpoints == debug_max_breakpoints &&
              GdbSession::max_watchpoints == debug_max_watchpoints &&
              GdbSession::max_watched_size == debug_max_watched_size &&
              sizeof(DebugPlan) <= channel_data_size);

constexpr WarningKind debugger_wrote{
    "debugger_wrote", [](std::string_view /*id*/, const Evidence& evidence) {
      return fmt::format(
          "the debugger changed {} at {} s; that is not recorded, so a replay may differ",
          evidence.words[0], format_seconds(Duration(evidence.integers[0])));
    }};

}  // namespace

struct BoardDebugger::Listener {
  std::optional<ScratchFolder> folder;
  std::filesystem::path path;
  std::optional<SocketFile> file;
  Descriptor socket;
};

BoardDebugger::BoardDebugger(SimulationMaster& master, ChildEmulator& emulator,
                             EmulatorProcess& process, Architecture architecture)
    : Debugger(master, emulator, process), architecture_(architecture) {}

BoardDebugger::~BoardDebugger() = default;

/// The service's /tmp is private, and its state folder is open to the group that may command it.
Result<GdbTarget> BoardDebugger::prepare() {
  if (!listener_) {
    auto listener = std::make_shared<Listener>();
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nobody sets it.
    if (const char* state = std::getenv("STATE_DIRECTORY"); state != nullptr && *state == '/') {
      listener->path = state;
    } else if (auto folder = ScratchFolder::create()) {
      listener->path = listener->folder.emplace(std::move(*folder)).path();
    } else {
      return failure(folder.error());
    }
    listener->path /= emulator().id() + ".gdb";
    auto listening = SocketFile::listen(listener->path, {});
    if (!listening) {
      return failure(listening.error());
    }
    listener->file.emplace(std::move(listening->first));
    listener->socket = std::move(listening->second);
    listener_ = listener;
    post_lookout([listener] { return is_readable(listener->socket, {}); });
  }
  return GdbTarget{.image = emulator().symbols().image(), .socket = listener_->path};
}

bool BoardDebugger::attend(bool is_awaited) {
  if (is_awaited && !session_) {
    hold([this](Duration budget) { return is_readable(listener_->socket, budget); });
  }
  if (!session_ && is_readable(listener_->socket, {})) {
    accept_gdb();
  }
  if (!session_) {
    return false;
  }
  const bool is_executing = master().steering().is_executing();
  is_stop_wanted_ = is_stop_wanted_ || session_->is_stopped() || session_->is_interrupted() ||
                    !session_->is_open();
  if (is_off() && session_->is_open()) {
    return true;  // It has no registers to show, so the stop comes after its boot.
  }
  if (is_stop_wanted_ && is_executing && emulator().is_within_instruction()) {
    send_plan();
  } else if (is_stop_wanted_) {
    stop(std::max(emulator().status().processor_time, simulation().scheduler.now()),
         GdbSession::Signal::interrupt);
  }
  if (session_ && !std::exchange(has_told_of_standby_, !is_executing) && !is_executing) {
    session_->say("The run stands by. The program goes on when the run does: see orrery start.");
  }
  return session_.has_value();
}

bool BoardDebugger::is_off() const noexcept {
  return emulator().state() == ChildEmulator::State::off;
}

void BoardDebugger::accept_gdb() {
  Descriptor socket(accept4(listener_->socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (socket && is_off()) {
    simulation().notices.say(emulator().id(), "the computer is off, so GDB cannot attach");
  } else if (socket) {
    session_.emplace(
        std::move(socket), *this,
        GdbSession::Host{[this](std::string_view what) { warn_of_change(debugger_wrote, what); },
                         [this] { return format_seconds(stopped_at_) + " s"; }});
    simulation().notices.say(emulator().id(), "the debugger has attached");
  }
}

void BoardDebugger::stop_at_hit(const Message& hit, SimTime time) {
  using enum GdbSession::Signal;
  stop(time, is_stop_wanted_ ? interrupt : trap,
       hit.size != 0 ? std::optional(static_cast<std::uint32_t>(hit.address)) : std::nullopt);
}

std::string BoardDebugger::examine_crash(const std::string& what) {
  auto described = what;
  pause_for(simulation().timeline, process().name(),
            [&] { described += emulator().symbols().describe_backtrace(*this); });
  if (session_) {
    if (!session_->is_stopped()) {
      session_->say(fmt::format("At {} s, the program {}.",
                                format_seconds(simulation().scheduler.now()), what));
    }
    stop(simulation().scheduler.now(), GdbSession::Signal::crash);
  }
  return described;
}

/// If the run is stopped meanwhile, GDB is dropped, and the processor ends its slice as usual.
void BoardDebugger::stop(SimTime time, GdbSession::Signal signal,
                         std::optional<std::uint32_t> watched) {
  stopped_at_ = time;
  is_stop_wanted_ = has_told_of_standby_ = false;
  if (!session_->is_stopped()) {
    session_->report_stop(signal, watched);
  }
  const auto outcome = hold([this](Duration budget) {
    session_->serve(budget);
    return !session_->is_stopped();
  });
  if (outcome != WaitOutcome::answered || !session_->is_open()) {
    session_.reset();
    simulation().notices.say(emulator().id(), "the debugger has detached");
  }
  send_plan();
}

void BoardDebugger::follow_boot() {
  if (session_) {
    send_plan();
  }
}

void BoardDebugger::send_plan() {
  if (!process().is_listening()) {
    return;
  }
  DebugPlan sent{};
  if (session_) {
    const auto& plan = session_->plan();
    sent.is_stepping = plan.is_stepping || is_stop_wanted_;
    for (const auto address : plan.breakpoints) {
      sent.breakpoints[sent.breakpoint_count++] = address;
    }
    for (const auto& [address, size] : plan.watchpoints) {
      sent.watchpoints[sent.watchpoint_count++] = {address, size};
    }
  }
  std::memcpy(process().channel()->data, &sent, sizeof sent);
  process().exchange({.kind = message_debug});
}

void BoardDebugger::end(bool has_failed) noexcept {
  if (session_) {
    session_->report_end(has_failed);
    session_.reset();
  }
}

std::optional<std::uint32_t> BoardDebugger::read_register(int number) {
  if (!process().is_listening()) {
    return std::nullopt;
  }
  const auto answer = process().exchange(
      {.kind = message_read_register, .port = static_cast<std::uint32_t>(number)});
  return answer.value == 0 ? std::optional(static_cast<std::uint32_t>(answer.address))
                           : std::nullopt;
}

bool BoardDebugger::write_register(int number, std::uint32_t value) {
  const Message request{
      .kind = message_write_register, .port = static_cast<std::uint32_t>(number), .address = value};
  return process().is_listening() && process().exchange(request).value == 0;
}

bool BoardDebugger::read_memory(std::uint32_t address, std::span<std::byte> bytes) {
  return emulator().read(address, bytes).has_value();
}

bool BoardDebugger::write_memory(std::uint32_t address, std::span<const std::byte> bytes) {
  return emulator().write(address, bytes).has_value();
}

}  // namespace orrery

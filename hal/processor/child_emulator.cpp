#include "orrery/emulator/child_emulator.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "orrery/emulator/pause.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_slice = 50ms;

/// Flat out, spinning through a millisecond of the guest's is cheaper than being woken. A paced run
/// never spins, so that its two sides together can take no more than one core.
constexpr Duration flat_out_spin = 300us;

/// A boot takes far more wall time than simulation time, so a loop of crashes would seem to hang.
constexpr int max_early_crashes = 5;
constexpr Duration early_life = 1s;

struct StateWords {
  std::string_view name;
  std::string_view sentence;
};

constexpr std::array<StateWords, 6> state_words{{{"running", ""},
                                                 {"halted", "the computer is halted"},
                                                 {"in reset", "the computer is in reset"},
                                                 {"off", "the computer is off"},
                                                 {"exited", "the flight program has exited"},
                                                 {"crashed", "the flight program has crashed"}}};

constexpr WarningKind emulator_crashed{
    "emulator_crashed", [](std::string_view /*id*/, const Evidence& evidence) {
      return fmt::format("at {} s, {}", format_seconds(Duration(evidence.integers[0])),
                         evidence.words[0]);
    }};

constexpr WarningKind emulator_crash_loop{
    "emulator_crash_loop", [](std::string_view id, const Evidence& /*unused*/) {
      return fmt::format(
          "{} has crashed {} times in a row within {} of its boot, so on_crash "
          "resets it no more",
          id, max_early_crashes, format_rounded(early_life));
    }};

constexpr std::string_view not_listening = "the emulator is no longer running";
constexpr std::string_view not_mapped = "that is outside the program's memory";

std::string with_id(const std::string& noun, const std::string& id) {
  return id == Emulator::default_id ? noun : noun + ' ' + id;
}

}  // namespace

ChildEmulator::ChildEmulator(SimulationMaster& master, EmulatorSettings settings,
                             std::string_view type, const std::string& noun, Duration paced_slice)
    : Emulator(std::move(settings.id)),
      master_(master),
      simulation_(master.simulation()),
      bench_(std::move(settings.bench)),
      paced_slice_(paced_slice),
      on_crash_(settings.on_crash),
      console_(simulation_, std::move(settings.console)),
      process_(with_id(noun, id()), simulation_.timeline,
               bench_.timeout.value_or(simulation_.settings.sync_timeout)),
      joins_(simulation_, id(), std::bind_front(&ChildEmulator::receive, this)),
      faults_(simulation_, *this),
      origin_(simulation_.settings.start_time),
      status_{.type = type, .processor_time = origin_} {}

Result<> ChildEmulator::open() {
  return guarded("the emulator", Blame::host, [this] { return begin_life(Boot::cold); })
      .and_then([this] { return console_.open(); });
}

Result<> ChildEmulator::begin_life(Boot kind) {
  origin_ = now();
  report_ = {.kind = message_stopped};
  has_run_ = is_at_report_ = false;
  joins_.reset();
  return boot(kind).map([this] { symbols_.follow(process_.thread_id()); });
}

void ChildEmulator::close(SimTime /*now*/, Outcome& outcome) noexcept {
  if (status_.stops > 0) {
    joins_.warn_of_untouched();
  }
  debugger_->end(outcome.ending == Ending::failed);
  symbols_.follow(0);
  process_.kill();
  take_console();
  console_.close();
}

Result<> ChildEmulator::check_health() {
  return guarded("the emulator", Blame::run, [&] {
    process_.check_health();
    debugger_->look_in_standby();
    return Result<>();
  });
}

EmulatorStatus ChildEmulator::status() const noexcept {
  auto status = status_;
  status.state = state_words.at(index_of(state_)).name;
  return status;
}

std::string_view ChildEmulator::why_not_running() const noexcept {
  return state_words.at(index_of(state_)).sentence;
}

bool ChildEmulator::is_paced() const noexcept {
  return master_.speed().has_value();
}

Duration ChildEmulator::slice() const noexcept {
  if (bench_.slice) {
    return *bench_.slice;
  }
  const auto speed = master_.speed();
  return speed ? std::clamp(std::chrono::ceil<Duration>(paced_slice_ * *speed), Duration(1),
                            longest_slice)
               : longest_slice;
}

SimTime ChildEmulator::time_of(const Message& message) const noexcept {
  return after(origin_, Duration(message.time));
}

SimTime ChildEmulator::due_time() const noexcept {
  if (faults_.have_changed()) {
    return now();
  }
  return std::min(state_ == State::running ? time_of(report_) : never, debugger_->next_look());
}

void ChildEmulator::run(SimTime horizon) {
  if (!std::exchange(has_run_, true)) {
    process_.channel()->spin_ns =
        master_.speed() ? 0 : static_cast<std::int32_t>(flat_out_spin.count());
    prepare_to_run();
    console_.begin();
    debugger_->follow_boot();
  }
  report_ = process_.exchange({.kind = message_run,
                               .value = answer_,
                               .time = (horizon - origin_).count(),
                               .interrupts = std::exchange(interrupts_, 0)});
  // The scheduler never learns of a breakpoint, so the run is the same as without it.
  for (; report_.kind == message_hit; report_ = process_.exchange({.kind = message_go_on})) {
    debugger_->stop_at_hit(report_, time_of(report_));
  }
  is_at_report_ = report_.kind != message_stopped;
  take_console();
  const auto time = time_of(report_);
  if (report_.kind == message_stopped) {
    note_stop(time, horizon);
    ++status_.stops;
  } else if (time < now() || time > horizon) {
    process_.fail(fmt::format("has lost its time: it reports {} s", format_seconds(time)));
  }
  ran_until_ = std::min(time, horizon);
  status_.processor_time = quantum() > Duration() ? time : ran_until_;
}

bool ChildEmulator::serve_report() {
  if (faults_.have_changed()) {
    follow_faults();
    return true;
  }
  if (now() >= debugger_->next_look()) {
    debugger_->look();
    return true;
  }
  const auto report = report_;
  report_.kind = message_stopped;
  switch (report.kind) {
    case message_stopped:
      return false;
    case message_line:
      read_line(console_.line());
      console_.end_line();
      break;
    case message_send:
      answer_ = joins_.send(
          report.port, static_cast<std::uint32_t>(report.address),
          {process_.channel()->sent, std::min<std::size_t>(report.size, channel_data_size)});
      break;
    case message_exited:
      end_program(report.value == 0 ? std::nullopt
                                    : std::optional(fmt::format("exited with status {}",
                                                                static_cast<int>(report.value))));
      break;
    default:
      answer_ = serve_own(report);
  }
  if (state_ == State::in_reset) {
    restart();
  }
  return true;
}

void ChildEmulator::take_console() {
  if (auto* channel = process_.channel(); channel != nullptr && channel->console_size > 0) {
    const auto size = std::min<std::size_t>(channel->console_size, channel_line_size);
    channel->console_size = 0;
    console_.append({channel->console, size});
  }
}

void ChildEmulator::receive(std::uint32_t port, const Frame& frame) {
  const auto time = state_ == State::halted ? halted_since_ : now();
  const auto size = frame.bytes.copy(process_.channel()->data, channel_data_size);
  const auto done = process_.exchange({.kind = message_receive,
                                       .size = static_cast<std::uint32_t>(size),
                                       .port = port,
                                       .address = frame.address,
                                       .time = (time - origin_).count()});
  if (done.value != 0) {
    joins_.warn_of_overrun(port);
  }
  if (report_.kind == message_stopped && quantum() == Duration()) {
    report_.time = std::min(report_.time, done.time);
  }
}

/// Out of a reset the boot is warm, and after a loss of power it is cold.
void ChildEmulator::restart() {
  pause_for(simulation_.timeline, process_.name(), [this] {
    if (const auto started = begin_life(state_ == State::off ? Boot::cold : Boot::warm); !started) {
      throw Interruption(fmt::format("at {} s, {}", format_seconds(now()), started.error().message),
                         Blame::host);
    }
  });
  interrupts_ = 0;
  enter(State::running);
}

void ChildEmulator::enter(State state) {
  if (std::exchange(state_, state) == state) {
    return;
  }
  if (state == State::off || state == State::in_reset || state == State::crashed) {
    console_.finish_line();
  }
  if (state == State::off) {
    symbols_.follow(0);
    pause_for(simulation_.timeline, process_.name(), [this] { process_.kill(); });
  }
  console_.note_life(state == State::running   ? Console::Life::running
                     : state == State::crashed ? Console::Life::crashed
                                               : Console::Life::stopped);
  joins_.enter(state == State::running  ? Joins::Activity::running
               : state == State::halted ? Joins::Activity::halted
                                        : Joins::Activity::down);
  simulation_.notices.say(
      id(), state == State::exited ? "the flight program exited with status 0" : status().state);
}

void ChildEmulator::follow_faults() {
  const auto pulsed = faults_.pulsed();
  const auto held = faults_.held();
  if (pulsed.is_off || pulsed.is_reset) {
    early_crashes_ = 0;
    enter(pulsed.is_off || state_ == State::off ? State::off : State::in_reset);
  }
  if (!held.is_off && !held.is_reset && (state_ == State::off || state_ == State::in_reset)) {
    restart();
  }
  if (held.is_halted && state_ == State::running) {
    halted_since_ = now();
    enter(State::halted);
  } else if (!held.is_halted && state_ == State::halted) {
    origin_ += now() - halted_since_;
    enter(State::running);
  }
  faults_.complete();
}

// A run ends just after the last instruction began, so that a replay up to its end includes that.

void ChildEmulator::end_program(const std::optional<std::string>& failure) {
  if (failure) {
    const auto cause = with_id("the flight program", id()) + ' ' + *failure;
    if (on_crash_ != OnCrash::fail) {
      return outlive_crash(cause);
    }
    simulation_.scheduler.advance_to(now() + 1ns);
    throw Interruption(fmt::format("at {} s, {}", format_seconds(now()), cause));
  }
  const auto is_done = [this](const Emulator* other) {
    return other == this || other->has_exited();
  };
  if (std::ranges::all_of(simulation_.emulators, is_done)) {
    simulation_.timeline.finish();
  } else {
    console_.finish_line();
  }
  enter(State::exited);
}

void ChildEmulator::crash(std::string_view what) {
  if (on_crash_ != OnCrash::fail) {
    return outlive_crash(fmt::format("{} {}", process_.name(), what));
  }
  give_up(what);
}

void ChildEmulator::give_up(std::string_view what) {
  simulation_.scheduler.advance_to(now() + 1ns);
  process_.fail(what);
}

void ChildEmulator::outlive_crash(const std::string& cause) {
  auto& notices = simulation_.notices;
  notices.warn(emulator_crashed, id(),
               {.words = {notices.keep(cause)}, .integers = {now().time_since_epoch().count()}});
  early_crashes_ = now() - origin_ < early_life ? early_crashes_ + 1 : 0;
  enter(State::crashed);
  if (on_crash_ == OnCrash::reset && early_crashes_ >= max_early_crashes) {
    notices.warn(emulator_crash_loop, id());
  } else if (on_crash_ == OnCrash::reset) {
    enter(State::in_reset);
  }
}

Attempt<> ChildEmulator::read_from_child(std::uint64_t address, std::span<std::byte> bytes) {
  if (!process_.is_listening()) {
    return refusal(state_ == State::off ? why_not_running() : not_listening);
  }
  for (std::uint32_t size = 0; !bytes.empty(); bytes = bytes.subspan(size), address += size) {
    size = static_cast<std::uint32_t>(std::min<std::size_t>(bytes.size(), channel_data_size));
    if (process_.exchange({.kind = message_read, .size = size, .address = address}).value != 0) {
      return refusal(not_mapped);
    }
    std::memcpy(bytes.data(), process_.channel()->data, size);
  }
  return {};
}

Attempt<> ChildEmulator::write_to_child(std::uint64_t address, std::span<const std::byte> bytes) {
  if (!process_.is_listening()) {
    return refusal(state_ == State::off ? why_not_running() : not_listening);
  }
  for (std::uint32_t size = 0; !bytes.empty(); bytes = bytes.subspan(size), address += size) {
    size = static_cast<std::uint32_t>(std::min<std::size_t>(bytes.size(), channel_data_size));
    std::memcpy(process_.channel()->data, bytes.data(), size);
    if (process_.exchange({.kind = message_write, .size = size, .address = address}).value != 0) {
      return refusal(not_mapped);
    }
  }
  return {};
}

}  // namespace orrery

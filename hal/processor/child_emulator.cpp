#include "orrery/emulator/child_emulator.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_slice = 50ms;

/// Flat out, spinning through a millisecond of the guest's is cheaper than being woken. A paced run
/// never spins, so that its two sides together can take no more than one core.
constexpr Duration flat_out_spin = 300us;

constexpr std::array<std::string_view, 5> state_names{"running", "halted", "in reset", "off",
                                                      "exited"};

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
      console_(simulation_, std::move(settings.console)),
      process_(with_id(noun, id()), simulation_.timeline,
               bench_.timeout.value_or(simulation_.settings.sync_timeout)),
      joins_(simulation_, id(), std::bind_front(&ChildEmulator::is_running, this),
             std::bind_front(&ChildEmulator::receive, this)),
      faults_(simulation_, id()),
      origin_(simulation_.settings.start_time),
      status_{.type = type, .processor_time = origin_} {}

Result<> ChildEmulator::open() {
  return guarded("the emulator", Blame::host, [this] { return start(Boot::cold); })
      .and_then([this] { return console_.open(); });
}

Result<> ChildEmulator::start(Boot kind) {
  state_ = State::running;
  origin_ = now();
  report_ = {.kind = message_stopped};
  has_run_ = false;
  joins_.reset();
  return boot(kind).map([this] { symbols_.follow(process_.thread_id()); });
}

void ChildEmulator::close(SimTime /*now*/, Outcome& /*outcome*/) noexcept {
  process_.kill();
  take_console();
  console_.close();
}

Result<> ChildEmulator::check_health() {
  return guarded("the emulator", Blame::run, [&] {
    process_.check_health();
    return Result<>();
  });
}

EmulatorStatus ChildEmulator::status() const noexcept {
  auto status = status_;
  status.state = state_names.at(index_of(state_));
  return status;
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
  return state_ == State::running ? time_of(report_) : never;
}

void ChildEmulator::run(SimTime horizon) {
  if (!std::exchange(has_run_, true)) {
    process_.channel()->spin_ns =
        master_.speed() ? 0 : static_cast<std::int32_t>(flat_out_spin.count());
    prepare_to_run();
    console_.begin();
  }
  report_ = process_.exchange({.kind = message_run,
                               .value = answer_,
                               .time = (horizon - origin_).count(),
                               .interrupts = std::exchange(interrupts_, 0)});
  take_console();
  const auto time = time_of(report_);
  if (report_.kind == message_stopped) {
    note_stop(time, horizon);
    ++status_.stops;
  } else if (time < now() || time > horizon) {
    process_.fail(fmt::format("has lost its time: it reports {} s", format_seconds(time)));
  }
  status_.processor_time = quantum() > Duration() ? time : std::min(time, horizon);
}

bool ChildEmulator::serve_report() {
  if (faults_.have_changed()) {
    follow_faults();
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
  return true;
}

void ChildEmulator::take_console() {
  if (auto* channel = process_.channel(); channel != nullptr && channel->console_size > 0) {
    const auto size = std::min<std::size_t>(channel->console_size, channel_line_size);
    channel->console_size = 0;
    console_.append({channel->console, size});
  }
}

bool ChildEmulator::is_running() {
  if (faults_.have_changed()) {
    follow_faults();
  }
  return state_ == State::running;
}

void ChildEmulator::receive(std::uint32_t port, const Frame& frame) {
  const auto size = frame.bytes.copy(process_.channel()->data, channel_data_size);
  const auto done = process_.exchange({.kind = message_receive,
                                       .size = static_cast<std::uint32_t>(size),
                                       .port = port,
                                       .address = frame.address,
                                       .time = (now() - origin_).count()});
  if (done.value != 0) {
    joins_.warn_of_overrun(port);
  }
  if (report_.kind == message_stopped && quantum() == Duration()) {
    report_.time = std::min(report_.time, done.time);
  }
}

void ChildEmulator::follow_faults() {
  const auto change = faults_.take_change();
  if (change.is_off || change.is_reset) {
    process_.kill();
    console_.finish_line();
    state_ = change.is_off || state_ == State::off ? State::off : State::in_reset;
  }
  if (!change.is_off && (state_ == State::off || state_ == State::in_reset)) {
    interrupts_ = 0;
    if (const auto started = start(state_ == State::off ? Boot::cold : Boot::warm); !started) {
      throw Interruption(started.error().message, Blame::host);
    }
  }
  if (change.is_halted && state_ == State::running) {
    state_ = State::halted;
    halted_since_ = now();
  } else if (!change.is_halted && state_ == State::halted) {
    state_ = State::running;
    origin_ += now() - halted_since_;
  }
}

// A run ends just after the last instruction began, so that a replay up to its end includes that.

void ChildEmulator::end_program(const std::optional<std::string>& failure) {
  if (failure) {
    simulation_.scheduler.advance_to(now() + 1ns);
    throw Interruption(fmt::format("at {} s, {} {}", format_seconds(now()),
                                   with_id("the flight program", id()), *failure));
  }
  state_ = State::exited;
  simulation_.notices.say(id(), "the flight program exited with status 0");
  if (std::ranges::all_of(simulation_.emulators, [this](const Emulator* other) {
        return other->status().state == status().state;
      })) {
    simulation_.timeline.finish();
  }
}

void ChildEmulator::crash(std::string_view what) {
  give_up(what);
}

void ChildEmulator::give_up(std::string_view what) {
  simulation_.scheduler.advance_to(now() + 1ns);
  process_.fail(what);
}

Attempt<> ChildEmulator::read_from_child(std::uint64_t address, std::span<std::byte> bytes) {
  if (!process_.is_listening()) {
    return refusal(not_listening);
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
    return refusal(not_listening);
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

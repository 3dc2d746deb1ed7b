#include "orrery/emulator/child_emulator.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "orrery/emulator/back_end.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// In wall time. A paced processor is ahead of the wall clock by up to this.
constexpr Duration paced_slice = 1ms;
constexpr Duration longest_slice = 50ms;

/// Each report takes a round trip, so a slice with many would be long on the wall clock.
constexpr int reports_per_slice = 256;

/// Flat out, spinning through a millisecond of the guest's is cheaper than being woken. A paced run
/// never spins, so that its two sides together can take no more than one core.
constexpr Duration flat_out_spin = 300us;

/// Far longer than any instruction takes.
constexpr Duration max_overshoot = 1ms;

constexpr std::string_view outside_memory = "that is outside the processor's memory";
constexpr std::string_view not_listening = "the emulator is no longer running";

constexpr WarningKind emulator_not_realtime{
    "emulator_not_realtime", [](std::string_view board, const Evidence& evidence) {
      return fmt::format(
          "the {} emulator has no real-time priority, so other programs can make it late: {}",
          board,
          evidence.numbers[0] == 0
              ? "it runs below the scheduler thread; raise bench.realtime.priority above 1"
              : std::generic_category().message(static_cast<int>(evidence.numbers[0])));
    }};

}  // namespace

ChildEmulator::ChildEmulator(SimulationMaster& master, Board board, Image image,
                             Console::Settings console, EmulatorBench bench)
    : master_(master),
      simulation_(master.simulation()),
      board_(std::move(board)),
      bench_(std::move(bench)),
      image_(std::move(image)),
      console_(simulation_, std::move(console)),
      process_(fmt::format("the {} emulator", board_.name()), simulation_.timeline,
               bench_.timeout.value_or(simulation_.settings.sync_timeout)),
      status_{.type = board_.name(), .processor_time = simulation_.settings.start_time} {}

EmulatorPlan ChildEmulator::plan() const {
  std::vector<AddressRange> ranges(windows_.size());
  std::ranges::transform(windows_, ranges.begin(), &Window::range);
  return {board_, image_->file(), std::move(ranges),
          back_end_command(board_, bench_.program).map([](const auto& /*command*/) {})};
}

Result<> ChildEmulator::serve(std::uint32_t address, std::uint32_t size, RegisterWindow& window) {
  const AddressRange range{address, size};
  if (size == 0 || address % 4 != 0 || size % 4 != 0 || range.end() > 0x1'0000'0000) {
    return failure(
        fmt::format("a register window of {} bytes at {:#010x} is not a whole number of "
                    "aligned 32-bit registers",
                    size, address));
  }
  for (const auto& area : board_.reserved) {
    if (area.range.overlaps(range)) {
      return failure(fmt::format("the register window {} lies where the {} has {}, at {}",
                                 range.describe(), board_.name(), area.name,
                                 area.range.describe()));
    }
  }
  for (const auto& other : windows_) {
    if (other.range.overlaps(range)) {
      return failure(fmt::format("the register window {} overlaps another, at {}", range.describe(),
                                 other.range.describe()));
    }
  }
  if (windows_.size() == channel_max_windows) {
    return failure(fmt::format("a processor has at most {} register windows", windows_.size()));
  }
  windows_.push_back({range, &window});
  return guarded("the emulator", Blame::host, [&] {
    if (!image_) {
      map(range);
    }
    return Result<>();
  });
}

void ChildEmulator::map(const AddressRange& range) {
  process_.exchange({.kind = message_map,
                     .address = static_cast<std::uint32_t>(range.address),
                     .size = static_cast<std::uint32_t>(range.size)});
}

Result<> ChildEmulator::open() {
  return back_end_command(board_, bench_.program)
      .and_then([&](auto command) { return process_.start(std::move(command), image_->bytes()); })
      .and_then(
          [&] { return guarded("the emulator", Blame::host, [&] { return complete_loading(); }); });
}

Result<> ChildEmulator::complete_loading() {
  image_.reset();
  if (bench_.cpu && !process_.place_on(*bench_.cpu)) {
    return failure(fmt::format("the emulator cannot run on CPU {}, which does not exist or is not "
                               "allowed; change bench.emulator.cpu",
                               *bench_.cpu),
                   Blame::host);
  }
  for (const auto& window : windows_) {
    map(window.range);
  }
  for (const auto& patch : std::exchange(patches_, {})) {
    write(patch.address, patch.bytes);
  }
  return console_.open();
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

/// The two take turns, so the processor can have the scheduler thread's own CPU. It gets a lower
/// priority, so that a hung emulator cannot keep that thread from noticing.
void ChildEmulator::follow_scheduler_thread() noexcept {
  if (auto* guard = PriorityGuard::of_this_thread()) {
    const int priority = std::min(bench_.priority.value_or(99), guard->priority() - 1);
    errno = 0;
    if (priority < 1 || !process_.follow(*guard, priority)) {
      simulation_.notices.warn(emulator_not_realtime, board_.name(),
                               {{static_cast<double>(errno)}});
    }
  }
  const bool may_spin = !master_.speed();
  process_.channel()->spin_ns = may_spin ? static_cast<std::int32_t>(flat_out_spin.count()) : 0;
}

Duration ChildEmulator::slice() const noexcept {
  if (bench_.slice) {
    return *bench_.slice;
  }
  const auto speed = master_.speed();
  return speed ? std::clamp(std::chrono::ceil<Duration>(paced_slice * *speed), Duration(1),
                            longest_slice)
               : longest_slice;
}

void ChildEmulator::run_until(SimTime limit, EventScheduler& scheduler) {
  if (!std::exchange(has_run_, true)) {
    follow_scheduler_thread();
    console_.begin();
  }
  const auto reset_time = simulation_.settings.start_time;
  limit = std::min(limit, after(scheduler.now(), slice()));
  std::uint32_t loaded = 0;
  for (int reports = 1;; ++reports) {
    const auto report = process_.exchange({.kind = message_run,
                                           .value = loaded,
                                           .time = (limit - reset_time).count(),
                                           .interrupts = std::exchange(interrupts_, 0)});
    take_console();
    const auto time = after(reset_time, Duration(report.time));
    if (report.kind == message_stopped) {
      note_stop(time, limit);
      scheduler.advance_to(limit);
      return;
    }
    if (report.kind == message_trapped) {
      // Just after the instruction began, so that a replay up to the run's end includes it.
      scheduler.advance_to(std::clamp(time + 1ns, scheduler.now(), limit));
      end_program(process_.channel()->trap);
      return;
    }
    if (time < scheduler.now() || time > limit) {
      process_.fail(fmt::format("has lost its time: it reports {} s", format_seconds(time)));
    }
    scheduler.advance_to(time);
    if (report.kind == message_line) {
      exit_.read(console_.line());
      console_.end_line();
    } else {
      loaded = serve_access(report);
    }
    limit =
        std::min({limit, scheduler.next_time(), reports < reports_per_slice ? never : time + 1ns});
  }
}

void ChildEmulator::take_console() {
  if (auto* channel = process_.channel(); channel != nullptr && channel->console_size > 0) {
    const auto size = std::min<std::size_t>(channel->console_size, channel_line_size);
    channel->console_size = 0;
    console_.append({channel->console, size});
  }
}

void ChildEmulator::end_program(const FatalTrap& trap) {
  if (!ProgramExit::is_exit(trap)) {
    process_.fail(describe_trap(trap));
  }
  const auto now = simulation_.scheduler.now();
  exit_.read(console_.line());
  if (const auto cause = exit_.failure(trap)) {
    throw Interruption(fmt::format("at {} s, the flight program {}", format_seconds(now), *cause));
  }
  simulation_.notices.set_time(now);
  simulation_.notices.say("emulator", "the flight program exited with status 0");
  simulation_.timeline.finish();
}

void ChildEmulator::note_stop(SimTime time, SimTime limit) {
  if (time < limit || time - limit > max_overshoot) {
    process_.fail(fmt::format("was to stop at {} s, and stopped at {} s", format_seconds(limit),
                              format_seconds(time)));
  }
  ++status_.stops;
  status_.processor_time = time;
  status_.worst_overshoot = std::max(status_.worst_overshoot, time - limit);
}

std::uint32_t ChildEmulator::serve_access(const Message& access) {
  const auto window = std::ranges::find_if(windows_, [&](const Window& candidate) {
    return candidate.range.holds({access.address, 4});
  });
  if (window == windows_.end() || (access.kind != message_load && access.kind != message_store)) {
    process_.fail("has sent a message that makes no sense");
  }
  ++status_.accesses;
  // As at an instant. Otherwise what a window saw would depend on where the last slice ended.
  simulation_.notices.set_time(simulation_.scheduler.now());
  simulation_.faults.settle(simulation_.scheduler.now());
  const auto offset = static_cast<std::uint32_t>(access.address - window->range.address);
  if (access.kind == message_load) {
    return window->registers->read(offset);
  }
  window->registers->write(offset, access.value);
  return 0;
}

Attempt<> ChildEmulator::read(std::uint32_t address, std::span<std::byte> bytes) {
  if (bytes.size() > UINT32_MAX || !board_.has_memory_at({address, bytes.size()})) {
    return refusal(outside_memory);
  }
  if (image_) {
    image_->copy_out(address, bytes);
    for (const auto& patch : patches_) {
      copy_overlap(patch.address, patch.bytes, address, bytes);
    }
    return {};
  }
  if (!process_.is_listening()) {
    return refusal(not_listening);
  }
  for (std::uint32_t size = 0; !bytes.empty(); bytes = bytes.subspan(size), address += size) {
    size = static_cast<std::uint32_t>(std::min<std::size_t>(bytes.size(), channel_data_size));
    process_.exchange({.kind = message_read, .address = address, .size = size});
    std::memcpy(bytes.data(), process_.channel()->data, size);
  }
  return {};
}

Attempt<> ChildEmulator::write(std::uint32_t address, std::span<const std::byte> bytes) {
  if (bytes.size() > UINT32_MAX || !board_.ram.holds({address, bytes.size()})) {
    return refusal(board_.rom.holds({address, 1}) ? "that is in the processor's ROM"
                                                  : outside_memory);
  }
  if (image_) {
    patches_.push_back({address, {bytes.begin(), bytes.end()}});
    return {};
  }
  if (!process_.is_listening()) {
    return refusal(not_listening);
  }
  for (std::uint32_t size = 0; !bytes.empty(); bytes = bytes.subspan(size), address += size) {
    size = static_cast<std::uint32_t>(std::min<std::size_t>(bytes.size(), channel_data_size));
    std::memcpy(process_.channel()->data, bytes.data(), size);
    process_.exchange({.kind = message_write, .address = address, .size = size});
  }
  return {};
}

Attempt<> ChildEmulator::interrupt(int level) {
  if (level < 1 || level > 15) {
    return refusal("an interrupt's level lies between 1 and 15");
  }
  interrupts_ |= 1U << level;
  return {};
}

}  // namespace orrery

#include "orrery/emulator/processor.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "orrery/emulator/back_end.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

/// In wall time. A paced processor is ahead of the wall clock by up to this.
constexpr Duration processor_slice = std::chrono::milliseconds(1);

/// Far longer than any instruction takes.
constexpr Duration max_overshoot = std::chrono::milliseconds(1);

constexpr std::string_view outside_memory = "that is outside the processor's memory";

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

Processor::Processor(SimulationMaster& master, EmulatorSettings settings, Board board, Image image,
                     Duration quantum)
    : ChildEmulator(master, std::move(settings), board.name(),
                    fmt::format("the {} emulator", board.name()), processor_slice),
      board_(std::move(board)),
      image_(std::move(image)),
      quantum_(quantum) {
  symbols().set_image(image_.file(), image_.bytes());
}

EmulatorPlan Processor::plan() const {
  std::vector<std::string> ranges(windows_.size());
  std::ranges::transform(windows_, ranges.begin(), [](auto& one) { return one.range.describe(); });
  return {image_.file(), board_.describe_memory(), std::move(ranges),
          back_end_command(board_, bench().program).map([](const auto& /*command*/) {})};
}

Result<> Processor::serve(std::uint32_t address, std::uint32_t size, RegisterWindow& window) {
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
    if (has_booted_) {
      map(range);
    }
    return Result<>();
  });
}

void Processor::map(const AddressRange& range) {
  process().exchange({.kind = message_map,
                      .size = static_cast<std::uint32_t>(range.size),
                      .address = range.address});
}

/// The pages that are not blank, with the image loaded over them.
std::vector<Processor::Patch> Processor::save_ram() {
  static constexpr std::array<std::byte, channel_data_size> blank{};
  std::vector<Patch> pages;
  auto page = blank;
  for (auto address = board_.ram.address; address < board_.ram.end(); address += page.size()) {
    const auto bytes = std::span(page).first(std::min(page.size(), board_.ram.end() - address));
    if (read_from_child(address, bytes) &&
        std::memcmp(bytes.data(), blank.data(), bytes.size()) != 0) {
      image_.load_over(address, bytes);
      pages.push_back({address, {bytes.begin(), bytes.end()}});
    }
  }
  return pages;
}

Result<> Processor::boot(Boot kind) {
  const auto saved_ram = kind == Boot::warm ? save_ram() : std::vector<Patch>();
  exit_ = {};
  return back_end_command(board_, bench().program)
      .and_then([&](auto command) {
        return process().start(std::move(command), image_.bytes(), joins().ports());
      })
      .and_then([&] { return complete_boot(saved_ram); });
}

Result<> Processor::complete_boot(const std::vector<Patch>& saved_ram) {
  has_booted_ = true;
  if (const auto cpu = bench().cpu; cpu && !process().place_on(*cpu)) {
    return failure(fmt::format("the emulator cannot run on CPU {}, which does not exist or is not "
                               "allowed; change bench.emulator.cpu",
                               *cpu),
                   Blame::host);
  }
  for (const auto& window : windows_) {
    map(window.range);
  }
  for (const auto* patches : {&saved_ram, &std::as_const(patches_)}) {
    for (const auto& patch : *patches) {
      write_to_child(patch.address, patch.bytes);
    }
  }
  return {};
}

/// The two take turns, so the processor can have the scheduler thread's own CPU. It gets a lower
/// priority, so that a hung emulator cannot keep that thread from noticing.
void Processor::prepare_to_run() noexcept {
  if (auto* guard = PriorityGuard::of_this_thread()) {
    const int priority = std::min(bench().priority.value_or(99), guard->priority() - 1);
    errno = 0;
    if (priority < 1 || !process().follow(*guard, priority)) {
      simulation().notices.warn(emulator_not_realtime, board_.name(),
                                {{static_cast<double>(errno)}});
    }
  }
}

std::uint32_t Processor::serve_own(const Message& report) {
  if (report.kind != message_trapped) {
    return serve_access(report);
  }
  end_by_trap(process().channel()->trap);
  return 0;
}

void Processor::end_by_trap(const FatalTrap& trap) {
  if (ProgramExit::is_exit(trap)) {
    exit_.read(unfinished_line());
    end_program(exit_.failure(trap));
  } else {
    crash(describe_trap(trap));
  }
}

void Processor::note_stop(SimTime time, SimTime horizon) {
  if (time < horizon || time - horizon > max_overshoot) {
    process().fail(fmt::format("was to stop at {} s, and stopped at {} s", format_seconds(horizon),
                               format_seconds(time)));
  }
  counts().worst_overshoot = std::max(counts().worst_overshoot, time - horizon);
}

std::uint32_t Processor::serve_access(const Message& access) {
  const auto window = std::ranges::find_if(windows_, [&](const Window& candidate) {
    return candidate.range.holds({access.address, 4});
  });
  if (window == windows_.end() || (access.kind != message_load && access.kind != message_store)) {
    process().fail("has sent a message that makes no sense");
  }
  ++counts().accesses;
  const auto offset = static_cast<std::uint32_t>(access.address - window->range.address);
  if (access.kind == message_load) {
    return window->registers->read(offset);
  }
  window->registers->write(offset, access.value);
  return 0;
}

Attempt<> Processor::read(std::uint64_t address, std::span<std::byte> bytes) {
  if ((address | bytes.size()) > UINT32_MAX || !board_.has_memory_at({address, bytes.size()})) {
    return refusal(outside_memory);
  }
  if (has_booted_) {
    return read_from_child(address, bytes);
  }
  image_.copy_out(static_cast<std::uint32_t>(address), bytes);
  for (const auto& patch : patches_) {
    copy_overlap(patch.address, patch.bytes, address, bytes);
  }
  return {};
}

Attempt<> Processor::check_writable(std::uint64_t address, std::size_t size) const {
  if ((address | size) > UINT32_MAX || !board_.ram.holds({address, size})) {
    return refusal(board_.rom.holds({address, 1}) ? "that is in the processor's ROM"
                                                  : outside_memory);
  }
  return {};
}

Attempt<> Processor::write(std::uint64_t address, std::span<const std::byte> bytes) {
  if (const auto allowed = check_writable(address, bytes.size()); !allowed) {
    return allowed;
  }
  if (has_booted_) {
    return write_to_child(address, bytes);
  }
  patches_.push_back({address, {bytes.begin(), bytes.end()}});
  return {};
}

Attempt<> Processor::interrupt(int level) {
  if (level < 1 || level > 15) {
    return refusal("an interrupt's level lies between 1 and 15");
  }
  raise_interrupts(std::uint64_t{1} << level);
  return {};
}

}  // namespace orrery

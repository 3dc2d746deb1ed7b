#include "orrery/emulator/processor.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "orrery/debug/stack_view.hpp"
#include "orrery/emulator/back_end.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

/// In wall time. A paced processor is ahead of the wall clock by up to this.
constexpr Duration processor_slice = std::chrono::milliseconds(1);

/// Far longer than any instruction takes.
constexpr Duration max_overshoot = std::chrono::milliseconds(1);

/// A reset takes far longer on the host than this, so a run of nothing else would seem to hang.
constexpr Duration quick_reset = std::chrono::milliseconds(1);
constexpr int max_quick_resets = 100;

constexpr std::string_view digits = "0123456789";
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

constexpr WarningKind emulator_reset{"emulator_reset",
                                     [](std::string_view id, const Evidence& evidence) {
                                       return fmt::format("{} was reset {}", id, evidence.words[0]);
                                     }};

constexpr WarningKind uart_full{
    "uart_full", [](std::string_view port, const Evidence& evidence) {
      return fmt::format(
          "{} wrote to {} while that had no room, and the character is lost; its flight software "
          "has to look at the UART's status first",
          evidence.words[0], port);
    }};

constexpr WarningKind uart_off{
    "uart_off", [](std::string_view port, const Evidence& evidence) {
      return fmt::format("{} has lost what came to {}: its flight software has the receiver off",
                         evidence.words[0], port);
    }};

}  // namespace

Processor::Processor(SimulationMaster& master, EmulatorSettings settings, Board board, Image image,
                     Duration quantum)
    : ChildEmulator(master, std::move(settings), board.name(),
                    fmt::format("the {} emulator", board.name()), processor_slice),
      board_(std::move(board)),
      image_(std::move(image)),
      quantum_(quantum),
      no_such_interrupt_(fmt::format("an interrupt of the {} lies between {} and {}", board_.name(),
                                     board_.first_interrupt, board_.last_interrupt)),
      debugger_(make_debugger<BoardDebugger>(board_.architecture)) {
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
  auto ranges = board_.more_ram;
  ranges.push_back(board_.ram);
  for (const auto& ram : ranges) {
    for (auto address = ram.address; address < ram.end(); address += page.size()) {
      const auto bytes = std::span(page).first(std::min(page.size(), ram.end() - address));
      if (read_from_child(address, bytes) &&
          std::memcmp(bytes.data(), blank.data(), bytes.size()) != 0) {
        image_.load_over(address, bytes);
        pages.push_back({address, {bytes.begin(), bytes.end()}});
      }
    }
  }
  return pages;
}

Result<> Processor::boot(Boot kind) {
  const auto saved_ram = kind == Boot::warm ? save_ram() : std::vector<Patch>();
  exit_ = {};
  quick_resets_ = 0;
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
  apply(saved_ram);
  apply(patches_);
  return {};
}

void Processor::apply(const std::vector<Patch>& patches) {
  for (const auto& patch : patches) {
    write_to_child(patch.address, patch.bytes);
  }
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
  switch (report.kind) {
    case message_trapped:
      end_by_trap(process().channel()->trap);
      return 0;
    case message_finished:
      exit_.read(unfinished_line());
      end_abruptly(exit_.failure(report.value));
      return 0;
    case message_reset:
      note_reset(report.value == reset_by_watchdog ? "by its watchdog"
                                                   : "at its program's request");
      return 0;
    case message_lost:
      note_loss(report.port, static_cast<Loss>(report.value));
      return 0;
    default:
      return serve_access(report);
  }
}

void Processor::end_by_trap(const FatalTrap& trap) {
  const bool is_sparc = board_.architecture == Architecture::sparc;
  if (is_sparc && is_in_table_entry(trap)) {
    undo_sparc_trap(debugger_);
  }
  if (!is_sparc || !ProgramExit::is_exit(trap)) {
    return crash(debugger_.examine_crash(describe_trap(trap, board_.architecture)));
  }
  exit_.read(unfinished_line());
  if (ProgramExit::is_fatal_error(trap)) {
    end_abruptly(exit_.failure(trap));
  } else {
    end_program(exit_.failure(trap));
  }
}

/// For an end that may be a failed assertion, or the work of a fault's handler.
void Processor::end_abruptly(const std::optional<std::string>& failure) {
  end_program(failure ? std::optional(debugger_.examine_crash(*failure)) : std::nullopt);
}

/// The board has loaded its image again, and the rest of its RAM is as it was.
void Processor::note_reset(std::string_view cause) {
  simulation().notices.warn(emulator_reset, id(), {.words = {cause}});
  quick_resets_ = now() - std::exchange(last_reset_, now()) < quick_reset ? quick_resets_ + 1 : 0;
  if (quick_resets_ == max_quick_resets) {
    crash(fmt::format("does nothing but reset: {} times in a row, {}", quick_resets_, cause));
  }
  joins().reset();
  apply(patches_);
}

void Processor::note_loss(std::uint32_t port, Loss loss) {
  if (loss == loss_overrun) {
    joins().warn_of_overrun(port);
  } else if (loss == loss_unjoined) {
    joins().warn_of_unjoined(port_uart, digits.substr(port % digits.size(), 1));
  } else {
    simulation().notices.warn(loss == loss_unsent ? uart_full : uart_off, joins().describe(port),
                              {.words = {id()}});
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
  if ((address | size) > UINT32_MAX || !board_.has_ram_at({address, size})) {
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

Attempt<> Processor::check_interrupt(int level) const {
  if (level < board_.first_interrupt || level > board_.last_interrupt) {
    return refusal(no_such_interrupt_);
  }
  return {};
}

Attempt<> Processor::interrupt(int level) {
  return check_interrupt(level).map([&] { raise_interrupts(std::uint64_t{1} << level); });
}

}  // namespace orrery

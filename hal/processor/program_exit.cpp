#include "orrery/emulator/program_exit.hpp"

#include <array>
#include <cstdint>

#include <fmt/core.h>

#include "orrery/emulator/protocol.h"

namespace orrery {
namespace {

constexpr std::uint32_t exit_call = 1;
constexpr std::uint32_t source_exit = 5;

/// Internal_errors_Source, in RTEMS's rtems/score/interr.h.
constexpr std::array<std::string_view, 11> fatal_sources{"INTERNAL_ERROR_CORE",
                                                         "INTERNAL_ERROR_RTEMS_API",
                                                         "INTERNAL_ERROR_POSIX_API",
                                                         "RTEMS_FATAL_SOURCE_BDBUF",
                                                         "RTEMS_FATAL_SOURCE_APPLICATION",
                                                         "RTEMS_FATAL_SOURCE_EXIT",
                                                         "RTEMS_FATAL_SOURCE_BSP",
                                                         "RTEMS_FATAL_SOURCE_ASSERT",
                                                         "RTEMS_FATAL_SOURCE_STACK_CHECKER",
                                                         "RTEMS_FATAL_SOURCE_EXCEPTION",
                                                         "RTEMS_FATAL_SOURCE_SMP"};

constexpr std::uint32_t illegal_instruction = 0x02;
constexpr std::uint32_t first_software_trap = 0x80;
constexpr const char* exit_remark =
    "; to exit, a program gives ta 0 with %g1 = 1, %g2 = 5 and its status in %g3";

/// By the SPARC V8 manual's table of trap types.
std::string trap_name(std::uint32_t type) {
  constexpr std::array<std::string_view, 11> names{"reset",
                                                   "instruction access exception",
                                                   "illegal instruction",
                                                   "privileged instruction",
                                                   "FPU disabled",
                                                   "window overflow",
                                                   "window underflow",
                                                   "memory address not aligned",
                                                   "floating-point exception",
                                                   "data access exception",
                                                   "tag overflow"};
  std::string name;
  if (type < names.size()) {
    name = names.at(type);
  } else if (type > 0x10 && type < 0x20) {
    name = fmt::format("interrupt {}", type - 0x10);
  } else if (type == 0x2A) {
    name = "division by zero";
  } else if (type >= first_software_trap) {
    name = fmt::format("ta {}", type - first_software_trap);
  }
  return fmt::format("trap {:#04x}{}", type, name.empty() ? "" : " (" + name + ')');
}

/// The last that was taken.
std::uint32_t first_trap(const FatalTrap& trap) {
  return trap.tbr >> 4U & 0xFFU;
}

bool has_no_handler(const FatalTrap& trap) {
  return trap.type == illegal_instruction && first_trap(trap) != 0 && trap.pc == trap.tbr;
}

/// A trap table gives up in the entry itself, and then the first trap is the one to look into.
bool is_in_table_entry(const FatalTrap& trap) {
  return first_trap(trap) != 0 && trap.pc - trap.tbr < 16;
}

/// Whether the trap that led to error mode was the program's own `ta 0`, and not that of a table
/// which gives up on another.
bool began_with_ta_0(const FatalTrap& trap) {
  if (is_in_table_entry(trap)) {
    return first_trap(trap) == first_software_trap;
  }
  return trap.type == first_software_trap;
}

}  // namespace

std::string describe_trap(const FatalTrap& trap) {
  if (trap.type == trap_halted_by_board) {
    return fmt::format("was halted by the MEC at pc {:#010x}, for a reserved bit in a register",
                       trap.pc);
  }
  const auto first = trap_name(first_trap(trap));
  const auto* remark = began_with_ta_0(trap) ? exit_remark : "";
  if (has_no_handler(trap)) {
    return fmt::format("entered error mode: {} at pc {:#010x}, which has no handler at {:#010x}{}",
                       first, trap.saved_pc, trap.tbr, remark);
  }
  auto text = fmt::format("entered error mode: {} at pc {:#010x}, with traps disabled",
                          trap_name(trap.type), trap.pc);
  if (is_in_table_entry(trap)) {
    text += fmt::format(", in the handler of {} at pc {:#010x}", first, trap.saved_pc);
  }
  return text + remark;
}

bool ProgramExit::is_exit(const FatalTrap& trap) {
  return began_with_ta_0(trap) && trap.g1 == exit_call;
}

// A test of RTEMS exits with 0 even when rtems_test_assert() fails. Only its last line tells.
void ProgramExit::read(std::string_view line) noexcept {
  if (line.find("*** BEGIN OF TEST ") != std::string_view::npos) {
    is_in_test_ = true;
  } else if (line.find("*** END OF TEST ") != std::string_view::npos) {
    is_in_test_ = false;
  }
}

std::optional<std::string> ProgramExit::failure(const FatalTrap& trap) const {
  const auto source = trap.g2;
  const auto code = trap.g3;
  if (source != source_exit) {
    return fmt::format(
        "ended with a fatal error: source {}{} in %g2, code {} ({:#x}) in %g3", source,
        source < fatal_sources.size() ? fmt::format(" ({})", fatal_sources.at(source)) : "", code,
        code);
  }
  if (code != 0) {
    return fmt::format("exited with status {}", static_cast<std::int32_t>(code));
  }
  if (is_in_test_) {
    return "exited without printing \"*** END OF TEST\", so its RTEMS test has failed; see its "
           "console";
  }
  return std::nullopt;
}

}  // namespace orrery

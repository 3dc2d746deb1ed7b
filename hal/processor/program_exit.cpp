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

/// Whether the trap that led to error mode was the program's own `ta 0`, and not that of a table
/// which gives up on another.
bool began_with_ta_0(const FatalTrap& trap) {
  if (is_in_table_entry(trap)) {
    return first_trap(trap) == first_software_trap;
  }
  return trap.type == first_software_trap;
}

std::string describe_error_mode(const FatalTrap& trap) {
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

/// By the bits of the CFSR, in the ARMv7-M manual.
std::string fault_names(const FatalTrap& trap) {
  constexpr std::array<std::pair<unsigned, std::string_view>, 14> names{
      {{0, "instruction access violation"},
       {1, "data access violation"},
       {3, "access violation in unstacking"},
       {4, "access violation in stacking"},
       {8, "instruction bus error"},
       {9, "data bus error"},
       {11, "bus error in unstacking"},
       {12, "bus error in stacking"},
       {16, "undefined instruction"},
       {17, "not in Thumb state"},
       {18, "invalid exception return"},
       {19, "no coprocessor"},
       {24, "unaligned access"},
       {25, "division by zero"}}};
  constexpr std::uint32_t has_address = 1U << 7U | 1U << 15U;
  std::string text;
  for (const auto& [bit, name] : names) {
    if ((trap.type >> bit & 1U) != 0) {
      text += (text.empty() ? "" : ", ") + std::string(name);
    }
  }
  if ((trap.type & has_address) != 0) {
    text += fmt::format(", address {:#010x}", trap.address);
  }
  return text.empty() ? "a fault" : "a fault (" + text + ')';
}

std::string describe_lock_up(const FatalTrap& trap) {
  constexpr std::uint32_t first_interrupt = 16;
  auto text = fmt::format("locked up: {} at pc {:#010x}", fault_names(trap), trap.saved_pc);
  if (trap.exception >= first_interrupt) {
    text += fmt::format(" in the handler of interrupt {}", trap.exception - first_interrupt);
  } else if (trap.exception != 0) {
    text += fmt::format(" in the handler of exception {}", trap.exception);
  }
  if (trap.tbr == UINT32_MAX) {
    return text + ", where no fault can be taken";
  }
  return text + (trap.pc == trap.tbr
                     ? fmt::format(", which has no handler at {:#010x}", trap.tbr)
                     : fmt::format(", and another in its handler, at pc {:#010x}", trap.pc));
}

/// By the table of mcause, in RISC-V's privileged specification.
std::string describe_unhandled_trap(const FatalTrap& trap) {
  struct Cause {
    std::string_view name;
    bool has_address = false;
  };
  constexpr std::array<Cause, 16> causes{{{"instruction address misaligned"},
                                          {"instruction access fault"},
                                          {"illegal instruction"},
                                          {"breakpoint"},
                                          {"load address misaligned", true},
                                          {"load access fault", true},
                                          {"store address misaligned", true},
                                          {"store access fault", true},
                                          {"ecall from user mode"},
                                          {"ecall from supervisor mode"},
                                          {"ecall from a guest"},
                                          {"ecall from machine mode"},
                                          {"instruction page fault"},
                                          {"load page fault", true},
                                          {"reserved"},
                                          {"store page fault", true}}};
  constexpr std::uint32_t interrupt_bit = 1U << 31U;
  auto name = fmt::format("{} {}", trap.type < interrupt_bit ? "exception" : "interrupt",
                          trap.type % interrupt_bit);
  if (trap.type < causes.size()) {
    const auto& cause = causes.at(trap.type);
    name += fmt::format(" ({}{})", cause.name,
                        cause.has_address ? fmt::format(", address {:#010x}", trap.address) : "");
  }
  return fmt::format("cannot go on: {} at pc {:#010x}, which has no handler at {:#010x}", name,
                     trap.saved_pc, trap.tbr);
}

}  // namespace

bool is_in_table_entry(const FatalTrap& trap) {
  return first_trap(trap) != 0 && trap.pc - trap.tbr < 16;
}

std::string describe_trap(const FatalTrap& trap, Architecture architecture) {
  return architecture == Architecture::sparc ? describe_error_mode(trap)
         : architecture == Architecture::arm ? describe_lock_up(trap)
                                             : describe_unhandled_trap(trap);
}

bool ProgramExit::is_exit(const FatalTrap& trap) {
  return began_with_ta_0(trap) && trap.g1 == exit_call;
}

bool ProgramExit::is_fatal_error(const FatalTrap& trap) {
  return trap.g2 != source_exit;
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
  if (is_fatal_error(trap)) {
    return fmt::format(
        "ended with a fatal error: source {}{} in %g2, code {} ({:#x}) in %g3", source,
        source < fatal_sources.size() ? fmt::format(" ({})", fatal_sources.at(source)) : "", code,
        code);
  }
  return failure(code);
}

std::optional<std::string> ProgramExit::failure(std::uint32_t status) const {
  if (status != 0) {
    return fmt::format("exited with status {}", static_cast<std::int32_t>(status));
  }
  if (is_in_test_) {
    return "exited without printing \"*** END OF TEST\", so its RTEMS test has failed; see its "
           "console";
  }
  return std::nullopt;
}

}  // namespace orrery

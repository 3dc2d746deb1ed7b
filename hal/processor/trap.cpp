#include "orrery/emulator/trap.hpp"

#include <array>
#include <string_view>

#include <fmt/core.h>

#include "orrery/emulator/protocol.h"

namespace orrery {
namespace {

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

}  // namespace

bool began_with_ta_0(const FatalTrap& trap) {
  if (is_in_table_entry(trap)) {
    return first_trap(trap) == first_software_trap;
  }
  return trap.type == first_software_trap;
}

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

}  // namespace orrery

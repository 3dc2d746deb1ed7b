#include "orrery/debug/unwind.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "orrery/debug/stack_view.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_unwound_frames = 32;

// SPARC: each function but a leaf has a window, and the windows make a chain.

bool is_sparc_operation(std::uint32_t instruction, std::uint32_t operation) {
  return instruction >> 30U == 2 && (instruction >> 19U & 0x3FU) == operation;
}

bool is_sparc_call(std::uint32_t instruction) {
  constexpr std::uint32_t jump_and_link = 0x38;
  return instruction >> 30U == 1 || (is_sparc_operation(instruction, jump_and_link) &&
                                     (instruction >> 25U & 0x1FU) == sparc::o7);
}

bool has_saved(const StackView& memory, const SymbolFile::Symbol& function, std::uint32_t pc) {
  auto entry = static_cast<std::uint32_t>(function.address);
  constexpr std::uint32_t save = 0x3C;
  while (entry < pc && !is_sparc_operation(memory.word_at(entry).value_or(0), save)) {
    entry += 4;
  }
  return entry < pc;
}

std::vector<std::uint64_t> unwind_windows(StoppedProcessor& processor, const SymbolFile& image) {
  const StackView memory(processor);
  const auto pc = processor.read_register(sparc::pc).value_or(0);
  std::vector<std::uint64_t> frames{pc};
  const auto add_call = [&](std::optional<std::uint32_t> call) {
    const bool is_sure = call && is_sparc_call(memory.word_at(*call).value_or(0)) &&
                         image.function_at(*call) != nullptr;
    if (is_sure) {
      frames.push_back(*call);
    }
    return is_sure;
  };
  const auto* function = image.function_at(pc);
  if (function == nullptr && image.has_code_at(pc)) {
    return frames;
  }
  // A call through a wild pointer is like that of a leaf.
  if ((function == nullptr || !has_saved(memory, *function, pc)) &&
      !add_call(processor.read_register(sparc::o7))) {
    return frames;
  }
  const auto saved = [&](std::uint32_t stack, int number) {
    return memory.word_at(stack + 4 * (number - sparc::l0));
  };
  auto stack = processor.read_register(sparc::sp);
  while (stack && frames.size() < max_unwound_frames && add_call(saved(*stack, sparc::i7))) {
    stack = saved(*stack, sparc::fp);
  }
  return frames;
}

/// ARM and RISC-V: DWARF's tables say where each function keeps its caller's registers. Up to the
/// program counter, DWARF numbers them as GDB does.
class TableUnwinder {
 public:
  TableUnwinder(StoppedProcessor& processor, const SymbolFile& image)
      : processor_(processor),
        image_(image),
        memory_(processor),
        is_arm_(processor.architecture() == Architecture::arm),
        exception_tables_(dwarf_getcfi_elf(image.elf()), dwarf_cfi_end) {
    for (int number = 0; number <= pc_; ++number) {
      registers_[number] = processor.read_register(number);
    }
    // MPP is cleared by mret. A trap that has no handler is shown at its own instruction.
    constexpr std::uint32_t previous_mode = 3U << 11U;
    if (!is_arm_ && (processor.read_register(riscv::mstatus).value_or(0) & previous_mode) != 0 &&
        processor.read_register(riscv::mepc) != registers_[pc_]) {
      trapped_at_ = processor.read_register(riscv::mepc);
    }
  }

  std::vector<std::uint64_t> unwind() {
    std::vector<std::uint64_t> frames;
    for (bool is_call = false; registers_[pc_] && frames.size() < max_unwound_frames;) {
      const auto address = *registers_[pc_] - (is_call ? 1 : 0);
      if (is_call && (image_.function_at(address) == nullptr || !follows_call(address + 1))) {
        break;
      }
      frames.push_back(address);
      const auto inner = registers_;
      // After a call through a wild pointer, all is still as the caller left it.
      if (!is_call && !image_.has_code_at(address)) {
        registers_[pc_] = registers_[link_];
      } else if (!leave_function(address)) {
        break;
      }
      is_call = !(is_arm_ ? leave_exception() : leave_trap(address));
      if (registers_[pc_]) {
        *registers_[pc_] &= ~1U;
      }
      if (registers_[pc_] == inner.at(pc_) && registers_[sp_] == inner.at(sp_)) {
        break;
      }
    }
    return frames;
  }

 private:
  using Word = std::optional<std::uint32_t>;
  using Rules = std::unique_ptr<Dwarf_Frame, decltype(&std::free)>;

  /// A task's first return address, or one that has been overwritten, does not.
  [[nodiscard]] bool follows_call(std::uint32_t address) const {
    const auto last = memory_.word_at(address - 4).value_or(0);
    const auto is = [last](std::uint32_t mask, std::uint32_t code) {
      return (last & mask) == code;
    };
    if (is_arm_) {
      return is(0xD000'F800, 0xD000'F000) || is(0xFF87'0000, 0x4780'0000);  // BL, BLX
    }
    // JAL or JALR that links in ra; C.JAL; C.JALR
    return is(0x0000'0FF7, 0x0000'00E7) || is(0xE003'0000, 0x2001'0000) ||
           is(0xF07F'0000, 0x9002'0000);
  }

  [[nodiscard]] Rules rules_at(std::uint32_t address) const {
    for (auto* tables : {dwarf_getcfi(image_.dwarf()), exception_tables_.get()}) {
      Dwarf_Frame* found = nullptr;
      if (image_.function_at(address) != nullptr &&
          dwarf_cfi_addrframe(tables, address, &found) == 0) {
        return {found, &std::free};
      }
    }
    return {nullptr, &std::free};
  }

  bool leave_function(std::uint32_t address) {
    const auto rules = rules_at(address);
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (!rules || dwarf_frame_cfa(rules.get(), &steps, &count) != 0 || count != 1 ||
        steps->atom != DW_OP_bregx) {
      return false;
    }
    const auto base = registers_[static_cast<int>(steps->number)];
    if (!base) {
      return false;
    }
    const auto frame = static_cast<std::uint32_t>(*base + steps->number2);
    std::map<int, Word> outer;
    for (int number = 0; number < pc_; ++number) {
      outer[number] = outer_register(*rules, number, frame);
    }
    outer[sp_] = frame;
    outer[pc_] = outer[dwarf_frame_info(rules.get(), nullptr, nullptr, nullptr)];
    outer[link_].reset();  // The call has overwritten the caller's.
    registers_ = std::move(outer);
    return true;
  }

  Word outer_register(Dwarf_Frame& rules, int number, std::uint32_t frame) {
    std::array<Dwarf_Op, 3> room{};
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_register(&rules, number, room.data(), &steps, &count) != 0) {
      return std::nullopt;
    }
    if (count == 0) {  // It is the same, or else lost.
      return steps == nullptr ? registers_[number] : std::nullopt;
    }
    if (count == 1 && steps[0].atom == DW_OP_regx) {
      return registers_[static_cast<int>(steps[0].number)];
    }
    const bool is_saved = steps[0].atom == DW_OP_call_frame_cfa &&
                          (count == 1 || (count == 2 && steps[1].atom == DW_OP_plus_uconst));
    const auto offset = static_cast<std::uint32_t>(count == 2 ? steps[1].number : 0);
    return is_saved ? memory_.word_at(frame + offset) : std::nullopt;
  }

  /// A Cortex-M's handler returns to a code, and what it has interrupted is on one of two stacks:
  /// see "Exception entry behavior" in the ARMv7-M manual.
  bool leave_exception() {
    constexpr std::array<std::uint32_t, 3> codes{0xFFFF'FFF1, 0xFFFF'FFF9, 0xFFFF'FFFD};
    constexpr std::uint32_t uses_process_stack = 1U << 2U;
    constexpr std::uint32_t is_realigned = 1U << 9U;
    const auto code = registers_[pc_].value_or(0);
    if (std::ranges::count(codes, code) == 0) {
      return false;
    }
    auto stack =
        ((code & uses_process_stack) != 0 ? processor_.read_register(arm::psp) : registers_[sp_])
            .value_or(code);
    for (const int number : std::array<int, 8>{0, 1, 2, 3, arm::r12, link_, pc_, arm::xpsr}) {
      registers_[number] = memory_.word_at(stack);
      stack += 4;
    }
    registers_[sp_] = stack + ((registers_[arm::xpsr].value_or(0) & is_realigned) != 0 ? 4 : 0);
    return true;
  }

  /// A RISC-V's handler was not called, so its return address is that of what it has interrupted,
  /// though the tables do not say so. `address` is in the function that has just been left.
  bool leave_trap(std::uint32_t address) {
    const auto* function = image_.function_at(address);
    if (function == nullptr) {
      return false;
    }
    const auto vector = processor_.read_register(riscv::mtvec);
    if (vector == function->address) {
      registers_[link_] = std::exchange(registers_[pc_], std::exchange(trapped_at_, {}));
      return true;
    }
    // A table of vectors, or a few instructions in assembly, may have jumped to it.
    if (returns_from_trap(*function) ||
        (trapped_at_ && direct_callee(registers_[pc_].value_or(0)) != function->address)) {
      registers_[pc_].reset();
    }
    return false;
  }

  [[nodiscard]] bool returns_from_trap(const SymbolFile::Symbol& function) const {
    constexpr std::uint32_t mret = 0x3020'0073;
    constexpr std::uint32_t sret = 0x1020'0073;
    constexpr std::uint64_t max_size = 16'384;
    std::vector<std::byte> code(std::min(function.size, max_size));
    memory_.read(static_cast<std::uint32_t>(function.address), code);
    for (std::size_t place = 0; place + 4 <= code.size();) {
      const auto word = integer_in(std::span(code).subspan(place), {.size = 4});
      if (word == mret || word == sret) {
        return true;
      }
      place += (word & 3U) == 3 ? 4 : 2;
    }
    return false;
  }

  /// Where the RISC-V's call before `address` leads, unless that is through a pointer.
  [[nodiscard]] Word direct_callee(std::uint32_t address) const {
    const auto last = memory_.word_at(address - 4).value_or(0);
    // The bits of an offset, from the instruction's highest, which is the sign.
    const auto offset = [last](int first, std::initializer_list<unsigned> places) {
      std::uint32_t value = -(last >> first & 1U) << std::max(places);
      for (const auto place : places) {
        value |= (last >> first-- & 1U) << place;
      }
      return value;
    };
    if ((last & 0xFFFU) == 0x0EF) {  // JAL
      return address - 4 +
             offset(31, {20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11, 19, 18, 17, 16, 15, 14, 13, 12});
    }
    if (const auto upper = memory_.word_at(address - 8).value_or(0);
        (upper & 0xFFFU) == 0x097 && (last & 0xF'FFFFU) == 0x0'80E7) {  // AUIPC and JALR
      return address - 8 + (upper & ~0xFFFU) + offset(31, {11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0});
    }
    return (last & 0xE003'0000U) == 0x2001'0000  // C.JAL
               ? Word(address - 2 + offset(28, {11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5}))
               : std::nullopt;
  }

  StoppedProcessor& processor_;
  const SymbolFile& image_;
  StackView memory_;
  bool is_arm_;
  int sp_ = is_arm_ ? int{arm::sp} : riscv::sp;
  int link_ = is_arm_ ? int{arm::lr} : riscv::ra;
  int pc_ = is_arm_ ? int{arm::pc} : riscv::pc;
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> exception_tables_;
  std::map<int, Word> registers_;
  Word trapped_at_;  ///< While the frames are within a RISC-V's trap.
};

}  // namespace

std::vector<std::uint64_t> unwind(StoppedProcessor& processor, const SymbolFile& image) {
  return processor.architecture() == Architecture::sparc ? unwind_windows(processor, image)
                                                         : TableUnwinder(processor, image).unwind();
}

}  // namespace orrery

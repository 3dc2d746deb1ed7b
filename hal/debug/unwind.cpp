#include "orrery/debug/unwind.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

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
      is_call = !leave_exception();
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

  /// The rules of code that the linker has left out begin at 0, and may reach over other code.
  [[nodiscard]] Rules rules_at(std::uint32_t address) const {
    const auto* function = image_.function_at(address);
    for (auto* tables : {dwarf_getcfi(image_.dwarf()), exception_tables_.get()}) {
      Dwarf_Frame* found = nullptr;
      if (function != nullptr && dwarf_cfi_addrframe(tables, address, &found) == 0) {
        Rules rules(found, &std::free);
        Dwarf_Addr begin = 0;
        if (dwarf_frame_info(found, &begin, nullptr, nullptr) >= 0 && begin >= function->address) {
          return rules;
        }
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
    if (!is_arm_ || std::ranges::count(codes, code) == 0) {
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

  StoppedProcessor& processor_;
  const SymbolFile& image_;
  StackView memory_;
  bool is_arm_;
  int sp_ = is_arm_ ? int{arm::sp} : riscv::sp;
  int link_ = is_arm_ ? int{arm::lr} : riscv::ra;
  int pc_ = is_arm_ ? int{arm::pc} : riscv::pc;
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> exception_tables_;
  std::map<int, Word> registers_;
};

}  // namespace

std::vector<std::uint64_t> unwind(StoppedProcessor& processor, const SymbolFile& image) {
  return processor.architecture() == Architecture::sparc ? unwind_windows(processor, image)
                                                         : TableUnwinder(processor, image).unwind();
}

}  // namespace orrery

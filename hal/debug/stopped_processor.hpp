#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace orrery {

enum class Architecture : std::uint8_t { sparc, arm, riscv };

// Registers, by GDB's numbers.

namespace sparc {
enum : int { sp = 14, o7, l0, l1, l2, fp = 30, i7, psr = 65, wim, tbr, pc, npc, count = 72 };
}

namespace arm {
enum : int { r12 = 12, sp, lr, pc, xpsr = 25, msp, psp };
}

namespace riscv {
enum : int { ra = 1, sp, pc = 32, first_csr = 65 };
enum : int { mstatus = first_csr + 0x300, mtvec = first_csr + 0x305, mepc = first_csr + 0x341 };
}  // namespace riscv

/// An emulated processor that stands between two instructions. Its registers have 32 bits.
class StoppedProcessor {
 public:
  virtual ~StoppedProcessor() = default;

  [[nodiscard]] virtual Architecture architecture() const = 0;

  /// Nothing, or false, if the processor lacks that register or is off.
  virtual std::optional<std::uint32_t> read_register(int number) = 0;
  virtual bool write_register(int number, std::uint32_t value) = 0;

  /// Memory only: reading a device could change it.
  virtual bool read_memory(std::uint32_t address, std::span<std::byte> bytes) = 0;
  virtual bool write_memory(std::uint32_t address, std::span<const std::byte> bytes) = 0;
};

}  // namespace orrery

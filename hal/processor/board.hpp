#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/time.hpp"
#include "orrery/debug/stopped_processor.hpp"

namespace orrery {

struct AddressRange {
  std::uint64_t address = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::uint64_t end() const noexcept { return address + size; }
  [[nodiscard]] bool holds(const AddressRange& other) const noexcept {
    return address <= other.address && other.end() <= end();
  }
  [[nodiscard]] bool overlaps(const AddressRange& other) const noexcept {
    return address < other.end() && other.address < end();
  }

  /// "0x40000000-0x43ffffff"
  [[nodiscard]] std::string describe() const;
};

enum class BoardType { leon3, erc32, cortex_m3, riscv32 };

inline constexpr std::array<std::string_view, 4> board_names{"leon3", "erc32", "cortex-m3",
                                                             "riscv32"};

/// A processor with its memory: all of an emulator that decides what a program does on it.
struct Board {
  struct Area {
    std::string_view name;
    AddressRange range;
  };

  struct Device {
    std::string_view name;
    std::vector<int> interrupts;
  };

  /// As it is unless a scenario says otherwise.
  static Board standard(BoardType type);

  [[nodiscard]] std::string_view name() const noexcept {
    return board_names[static_cast<std::size_t>(type)];
  }
  [[nodiscard]] bool is_big_endian() const noexcept { return architecture == Architecture::sparc; }
  [[nodiscard]] bool has_ram_at(const AddressRange& range) const noexcept;
  [[nodiscard]] bool has_memory_at(const AddressRange& range) const noexcept {
    return has_ram_at(range) || (rom.size > 0 && rom.holds(range));
  }

  /// The part of the RAM in which the board describes itself to the program. It may be empty.
  [[nodiscard]] AddressRange device_tree() const noexcept;

  /// "RAM at 0x02000000-0x023fffff and ROM at 0x00000000-0x000fffff"
  [[nodiscard]] std::string describe_memory() const;

  BoardType type;
  Architecture architecture;
  AddressRange rom;  ///< It may be empty.
  AddressRange ram;
  std::vector<AddressRange> more_ram{};
  int first_interrupt;
  int last_interrupt;
  std::vector<Device> uarts;
  std::vector<Device> timers;
  /// Where no register window may lie.
  std::vector<Area> reserved;
  int instruction_shift = 5;  ///< In QEMU, each instruction takes 2^this nanoseconds.
  int megahertz = 10;         ///< Of the ERC32.
};

}  // namespace orrery

#include "orrery/emulator/board.hpp"

#include <fmt/core.h>

namespace orrery {

std::string AddressRange::describe() const {
  return fmt::format("{:#010x}-{:#010x}", address, end() - 1);
}

Board Board::standard(BoardType type) {
  constexpr std::uint64_t mib = 1U << 20U;
  if (type == BoardType::leon3) {
    return {type,
            {0, 8 * mib},
            {0x4000'0000, 64 * mib},
            {{"the ROM", {0, 8 * mib}},
             {"the RAM", {0x4000'0000, 1024 * mib}},
             {"the UART, the interrupt controller and the timers", {0x8000'0000, 0x400}},
             {"the APB's plug and play records", {0x800F'F000, 0x1000}},
             {"the AHB's plug and play records", {0xFFFF'F000, 0x1000}}}};
  }
  return {type,
          {0, mib},
          {0x0200'0000, 4 * mib},
          {{"the ROM", {0, 16 * mib}},
           {"the MEC's registers", {0x01F8'0000, 0x100}},
           {"the RAM", {0x0200'0000, 32 * mib}}}};
}

std::string Board::describe_memory() const {
  return fmt::format("RAM at {} and ROM at {}", ram.describe(), rom.describe());
}

}  // namespace orrery

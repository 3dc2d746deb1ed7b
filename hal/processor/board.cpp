#include "orrery/emulator/board.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace orrery {
namespace {

constexpr std::uint64_t mib = 1U << 20U;

}  // namespace

std::string AddressRange::describe() const {
  return fmt::format("{:#010x}-{:#010x}", address, end() - 1);
}

Board Board::standard(BoardType type) {
  switch (type) {
    case BoardType::leon3:
      return {
          .type = type,
          .architecture = Architecture::sparc,
          .rom = {0, 8 * mib},
          .ram = {0x4000'0000, 64 * mib},
          .first_interrupt = 1,
          .last_interrupt = 15,
          .uarts = {{"UART 0", {3}}},
          .timers = {{"the GPTIMER", {6, 7}}},
          .reserved = {{"the ROM", {0, 8 * mib}},
                       {"the RAM", {0x4000'0000, 1024 * mib}},
                       {"the UART, the interrupt controller and the timers", {0x8000'0000, 0x400}},
                       {"the APB's plug and play records", {0x800F'F000, 0x1000}},
                       {"the AHB's plug and play records", {0xFFFF'F000, 0x1000}}}};
    case BoardType::erc32:
      return {.type = type,
              .architecture = Architecture::sparc,
              .rom = {0, mib},
              .ram = {0x0200'0000, 4 * mib},
              .first_interrupt = 1,
              .last_interrupt = 15,
              .uarts = {{"UART 0", {4, 7}}, {"UART 1", {5, 7}}},
              .timers = {{"the general-purpose timer", {12}},
                         {"the real-time clock", {13}},
                         {"the watchdog", {15}}},
              .reserved = {{"the ROM", {0, 16 * mib}},
                           {"the MEC's registers", {0x01F8'0000, 0x100}},
                           {"the RAM", {0x0200'0000, 32 * mib}}}};
    case BoardType::cortex_m3:
      return {.type = type,
              .architecture = Architecture::arm,
              .rom = {},
              .ram = {0x2000'0000, 4 * mib},
              .more_ram = {{0, 4 * mib}, {0x2100'0000, 16 * mib}},
              .first_interrupt = 0,
              .last_interrupt = 31,
              .uarts = {{"UART 0", {0, 1, 12}},
                        {"UART 1", {2, 3, 12}},
                        {"UART 2", {4, 5, 12}},
                        {"UART 3", {18, 19}},
                        {"UART 4", {20, 21}}},
              .timers = {{"a timer", {8, 9, 10}}},
              .reserved = {{"the RAM for code", {0, 0x0101'0000}},
                           {"the RAM and its bit band", {0x2000'0000, 64 * mib}},
                           {"its peripherals", {0x4000'0000, 0x3'0000}},
                           {"the Ethernet controller", {0x4020'0000, 0x100}},
                           {"the peripherals' bit band", {0x4200'0000, 32 * mib}},
                           {"the processor's own registers", {0xE000'0000, mib}}}};
    case BoardType::riscv32:
      break;
  }
  return {.type = type,
          .architecture = Architecture::riscv,
          .rom = {0x2000'0000, 32 * mib},
          .ram = {0x8000'0000, 128 * mib},
          .first_interrupt = 1,
          .last_interrupt = 63,
          .uarts = {{"UART 0", {10}}},
          .timers = {{"the Goldfish clock", {11}}},
          .reserved = {{"the boot ROM, the test device and the clock", {0, 0x10'2000}},
                       {"the CLINT", {0x0200'0000, 0x1'0000}},
                       {"the PLIC", {0x0C00'0000, 6 * mib}},
                       {"the UART and other devices", {0x1000'0000, 2 * mib}},
                       {"the flash", {0x2000'0000, 64 * mib}},
                       {"the RAM", {0x8000'0000, 1024 * mib}}}};
}

bool Board::has_ram_at(const AddressRange& range) const noexcept {
  return ram.holds(range) ||
         std::ranges::any_of(more_ram, [&](const auto& more) { return more.holds(range); });
}

AddressRange Board::device_tree() const noexcept {
  return type == BoardType::riscv32 ? AddressRange{(ram.end() - mib) / (2 * mib) * (2 * mib), mib}
                                    : AddressRange();
}

std::string Board::describe_memory() const {
  auto text = "RAM at " + ram.describe();
  for (const auto& more : more_ram) {
    text += (&more == &more_ram.back() ? " and " : ", ") + more.describe();
  }
  return rom.size > 0 ? text + " and ROM at " + rom.describe() : text;
}

}  // namespace orrery

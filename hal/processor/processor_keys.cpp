// The scenario's keys for an emulated processor.

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "orrery/emulator/emulator_keys.hpp"
#include "orrery/emulator/processor.hpp"

namespace orrery {
namespace {

constexpr Duration max_instruction_time{1024};  // QEMU's limit.
constexpr int least_virt_mib = 4;               // The device tree takes from the last two.

/// The value of a key that not every board has.
Node key_of(std::initializer_list<BoardType> owners, std::string_view key, Mapping& keys,
            const Board& board) {
  auto node = keys.optional(key);
  if (node && std::ranges::count(owners, board.type) == 0) {
    std::vector<std::string_view> names;
    for (const auto owner : owners) {
      names.push_back(Board::standard(owner).name());
    }
    node.reject(fmt::format("this setting is for only the {}", fmt::join(names, " and the ")));
  }
  return node;
}

Board read_board(BoardType type, Mapping& keys) {
  using enum BoardType;
  auto board = Board::standard(type);
  const auto clock = key_of({erc32}, "clock_mhz", keys, board);
  board.megahertz = static_cast<int>(clock.integer(1, 256).value_or(board.megahertz));

  const auto ram = key_of({leon3, riscv32}, "ram_mib", keys, board);
  if (const auto size = ram.integer(type == riscv32 ? least_virt_mib : 1, 1024)) {
    board.ram.size = *size << 20U;
  }
  const auto instruction = key_of({leon3, cortex_m3, riscv32}, "instruction_time", keys, board);
  if (const auto time = instruction.positive_time()) {
    const auto nanoseconds = static_cast<std::uint64_t>(time->count());
    if (!std::has_single_bit(nanoseconds) || *time > max_instruction_time) {
      instruction.reject("it has to be a power of two from 1ns to 1024ns, such as 32ns");
    }
    board.instruction_shift = std::countr_zero(nanoseconds);
  }
  return board;
}

struct Interrupt {
  Node node;
  int number;
};

/// Reads an item of `io` that has the key `registers`.
std::optional<Interrupt> read_frame_controller(Mapping& item, const Board& board,
                                               Processor& processor, Assembly& assembly) {
  const auto address = item.required("registers").integer(0, UINT32_MAX);
  const auto interrupt_node = item.optional("interrupt");
  const std::optional<int> interrupt =
      interrupt_node.integer(board.first_interrupt, board.last_interrupt);
  if (const auto bus = item.required("bus").text(); bus && address) {
    assembly.after_equipment.emplace_back([=, &processor, node = item.node()] {
      node.accept(processor.joins().add_controller(processor, static_cast<std::uint32_t>(*address),
                                                   interrupt, *bus));
    });
  }
  return interrupt ? std::optional(Interrupt{interrupt_node, *interrupt}) : std::nullopt;
}

/// Null unless the board has the UART of that number.
const Board::Device* read_uart(const Node& node, const Board& board) {
  const auto number = node.integer(0, UINT16_MAX);
  const auto count = std::ssize(board.uarts);
  if (number && *number >= count) {
    node.reject(count == 1 ? fmt::format("the {} has only UART 0", board.name())
                           : fmt::format("the {} has UARTs 0 to {}", board.name(), count - 1));
  }
  return number && *number < count ? &board.uarts[*number] : nullptr;
}

void check_unshared(const Interrupt& interrupt, const std::vector<Board::Device>& devices) {
  const auto user = std::ranges::find_if(devices, [&](const Board::Device& device) {
    return std::ranges::count(device.interrupts, interrupt.number) > 0;
  });
  if (user != devices.end()) {
    interrupt.node.reject(
        fmt::format("{} has the interrupt {} already; choose one that is free in docs/boards.md",
                    user->name, interrupt.number));
  }
}

}  // namespace

std::unique_ptr<ChildEmulator> read_processor(EmulatorKeys& keys) {
  auto board = read_board(static_cast<BoardType>(keys.type), keys.keys);
  auto image = keys.image ? keys.image_node.accept(Image::read(*keys.image, board)) : std::nullopt;
  auto processor = std::make_unique<Processor>(
      keys.assembly.master, std::move(keys.settings), board, std::move(image).value_or(Image()),
      keys.keys.optional("quantum").positive_time().value_or(Processor::default_quantum));
  auto devices = board.timers;
  std::vector<Interrupt> interrupts;
  for (const auto& item : keys.keys.optional("io").items()) {
    Mapping entry(item);
    if (entry.optional("registers")) {
      if (const auto interrupt = read_frame_controller(entry, board, *processor, keys.assembly)) {
        interrupts.push_back(*interrupt);
      }
    } else {
      if (const auto* uart = read_uart(entry.optional("uart"), board)) {
        devices.push_back(*uart);
      }
      read_join(entry, std::array{port_uart}, *processor, keys.assembly);
    }
  }
  for (const auto& interrupt : interrupts) {
    check_unshared(interrupt, devices);
  }
  return processor;
}

}  // namespace orrery

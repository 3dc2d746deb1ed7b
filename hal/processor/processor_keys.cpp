// The scenario's keys for an emulated processor.

#include <bit>

#include "orrery/emulator/emulator_keys.hpp"
#include "orrery/emulator/processor.hpp"

namespace orrery {
namespace {

constexpr Duration max_instruction_time{1024};  // QEMU's limit.

/// The value of a key that only one type of board has.
Node key_of(BoardType owner, std::string_view key, Mapping& keys, const Board& board) {
  auto node = keys.optional(key);
  if (node && board.type != owner) {
    node.reject("only the " + std::string(Board::standard(owner).name()) + " has this setting");
  }
  return node;
}

Board read_board(BoardType type, Mapping& keys) {
  auto board = Board::standard(type);
  const auto clock = key_of(BoardType::erc32, "clock_mhz", keys, board);
  board.megahertz = static_cast<int>(clock.integer(1, 256).value_or(board.megahertz));

  if (const auto ram = key_of(BoardType::leon3, "ram_mib", keys, board).integer(1, 1024)) {
    board.ram.size = *ram << 20U;
  }
  const auto instruction = key_of(BoardType::leon3, "instruction_time", keys, board);
  if (const auto time = instruction.positive_time()) {
    const auto nanoseconds = static_cast<std::uint64_t>(time->count());
    if (!std::has_single_bit(nanoseconds) || *time > max_instruction_time) {
      instruction.reject("it has to be a power of two from 1ns to 1024ns, such as 32ns");
    }
    board.instruction_shift = std::countr_zero(nanoseconds);
  }
  return board;
}

/// Reads an item of `io` that has the key `registers`.
void read_frame_controller(Mapping& item, Processor& processor, Assembly& assembly) {
  const auto address = item.required("registers").integer(0, UINT32_MAX);
  const std::optional<int> interrupt = item.optional("interrupt").integer(1, 15);
  if (const auto bus = item.required("bus").text(); bus && address) {
    assembly.after_equipment.emplace_back([=, &processor, node = item.node()] {
      node.accept(processor.joins().add_controller(processor, static_cast<std::uint32_t>(*address),
                                                   interrupt, *bus));
    });
  }
}

}  // namespace

std::unique_ptr<ChildEmulator> read_processor(EmulatorKeys& keys) {
  auto board = read_board(static_cast<BoardType>(keys.type), keys.keys);
  auto image = keys.image ? keys.image_node.accept(Image::read(*keys.image, board)) : std::nullopt;
  auto processor = std::make_unique<Processor>(
      keys.assembly.master, std::move(keys.settings), std::move(board),
      std::move(image).value_or(Image()),
      keys.keys.optional("quantum").positive_time().value_or(Processor::default_quantum));
  for (const auto& item : keys.keys.optional("io").items()) {
    Mapping entry(item);
    if (entry.optional("registers")) {
      read_frame_controller(entry, *processor, keys.assembly);
    } else {
      read_join(entry, std::array{port_uart}, *processor, keys.assembly);
    }
  }
  return processor;
}

}  // namespace orrery

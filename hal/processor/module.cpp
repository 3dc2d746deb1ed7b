#include "orrery/emulator/module.hpp"

#include <bit>

#include "orrery/core/text.hpp"
#include "orrery/emulator/child_emulator.hpp"
#include "orrery/scenario/registry.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

constexpr Duration max_instruction_time{1024};  // QEMU's limit.

std::optional<int> read_int(const Node& node, int least, int most) {
  const auto number = node.integer(least, most);
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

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
  board.megahertz = read_int(clock, 1, 256).value_or(board.megahertz);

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

std::filesystem::path read_console_file(const Node& node, const std::filesystem::path& image) {
  auto file = node.file().value_or("");
  if (file.empty()) {
    return file;
  }
  std::error_code ignored;
  const auto name = quoted(file.filename().string());
  if (is_directory(file, ignored)) {
    node.reject("that is a folder; name a file in it");
  } else if (file.has_parent_path() && !is_directory(file.parent_path(), ignored)) {
    node.reject("there is no folder " + printable(file.parent_path().string()));
  } else if (equivalent(file, image, ignored) || equivalent(file, node.place().file, ignored)) {
    node.reject("the console would overwrite " + name + ", which the run needs");
  }
  return file;
}

void read_emulator(const Node& node, const Node& bench, Assembly& assembly) {
  Mapping bench_keys(bench);
  EmulatorBench placement{.program = bench_keys.optional("program").file().value_or(""),
                          .slice = bench_keys.optional("slice").positive_time(),
                          .timeout = bench_keys.optional("timeout").positive_time(),
                          .cpu = read_int(bench_keys.optional("cpu"), 0, CPU_SETSIZE - 1),
                          .priority = read_int(bench_keys.optional("priority"), 1, 99)};
  const bool logs_console = bench_keys.optional("log_console").boolean().value_or(false);
  if (!node) {
    return;
  }

  Mapping keys(node);
  const auto type = keys.required("type").choice(board_names);
  const auto image_node = keys.required("image");
  const auto file = image_node.ingredient();
  const auto console_node = keys.optional("console");
  Console::Settings console{assembly.master.simulation().environment().is_recorded()
                                ? std::filesystem::path()
                                : read_console_file(console_node, file.value_or("")),
                            logs_console};
  if (!console.file.empty()) {
    assembly.plans.recordings.push_back(console.file);
  }
  if (!type) {
    keys.ignore_rest();
    return;
  }
  auto board = read_board(static_cast<BoardType>(*type), keys);
  // After a mistake nothing will run, but those who use the processor still have theirs to find.
  auto image = file ? image_node.accept(Image::read(*file, board)) : std::nullopt;
  assembly.master.executive().use_emulator(std::make_unique<ChildEmulator>(
      assembly.master, std::move(board), std::move(image).value_or(Image()), std::move(console),
      std::move(placement)));
}

}  // namespace

void processor_module(Registry& registry) {
  registry.parts.push_back({.name = "emulator", .read = read_emulator, .passed_over = {"console"}});
  registry.codecs.push_back(&console_codec);
  registry.methods.push_back(emulator_methods);
}

}  // namespace orrery

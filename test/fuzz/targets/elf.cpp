// A flight program's ELF file.

#include <sys/mman.h>
#include <unistd.h>

#include "emulator/elf_file.hpp"
#include "fuzz/targets/target.hpp"
#include "orrery/debug/program_symbols.hpp"
#include "orrery/emulator/linux_image.hpp"
#include "orrery/emulator/variable_json.hpp"
#include "orrery/system/elf_reader.hpp"

namespace orrery::fuzz {
namespace {

bool fits_board(std::string_view bytes, BoardType type) {
  const auto board = Board::standard(type);
  const auto image = Image::parse(std::string(bytes), board);
  if (!image) {
    require(!image.error().message.empty(), "a refusal has a cause");
    return false;
  }
  std::vector<std::byte> memory(256);
  for (const auto address : {board.rom.address, board.ram.address, board.ram.end() - 128}) {
    image->copy_out(static_cast<std::uint32_t>(address), memory);
  }
  return true;
}

bool fits_linux(std::string_view bytes) {
  const Descriptor file(memfd_create("image", MFD_CLOEXEC));
  require(write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "it is written");
  const auto checked = check_linux_file("/proc/self/fd/" + std::to_string(file.get()));
  require(checked || !checked.error().message.empty(), "a refusal has a cause");
  return checked.has_value();
}

/// Reads its first variables from blank memory, and names some of its code.
void look_into(std::string_view bytes) {
  const SymbolFile file{std::string(bytes)};
  ProgramSymbols symbols;
  symbols.set_image("", bytes);
  const std::span all(file.variables());
  const std::vector<std::byte> memory(4096);
  for (const auto& symbol : all.first(std::min<std::size_t>(all.size(), 32))) {
    if (const auto found = symbols.find(symbol.name); found && found->type.size <= memory.size()) {
      require(
          shape_json(found->type).is_structured() ==
              variable_json(std::span(memory).first(found->type.size), found->type).is_structured(),
          "a value has its shape");
    }
  }
  std::string copy(bytes);
  const auto entry = ElfReader(std::span(copy)).header().e_entry;
  for (std::uint64_t offset = 0; offset < 512; offset += 32) {
    require(!symbols.describe_backtrace(std::array{entry + offset}).empty(), "a frame is shown");
  }
}

bool read_image(std::string_view bytes) {
  look_into(bytes);
  return fits_linux(bytes) || fits_board(bytes, BoardType::erc32) ||
         fits_board(bytes, BoardType::leon3) || fits_board(bytes, BoardType::cortex_m3) ||
         fits_board(bytes, BoardType::riscv32);
}

}  // namespace

Target elf_target() {
  return {
      "elf", read_image, [] {
        return Inputs{ElfFile().bytes, ElfFile(EM_RISCV, 0x8000'0000).bytes, content_of(ELF_SEED)};
      }};
}

}  // namespace orrery::fuzz

// A flight program's ELF file.

#include "emulator/elf_file.hpp"
#include "fuzz/targets/target.hpp"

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

bool read_image(std::string_view bytes) {
  return fits_board(bytes, BoardType::erc32) || fits_board(bytes, BoardType::leon3) ||
         fits_board(bytes, BoardType::cortex_m3) || fits_board(bytes, BoardType::riscv32);
}

}  // namespace

Target elf_target() {
  return {"elf", read_image, [] {
            return Inputs{ElfFile().bytes, ElfFile(EM_RISCV, 0x8000'0000).bytes};
          }};
}

}  // namespace orrery::fuzz

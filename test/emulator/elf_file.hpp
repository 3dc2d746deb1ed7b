#pragma once

#include <string>

#include "orrery/emulator/image.hpp"

namespace orrery {

/// Offsets are those of the ELF specification's 32-bit header, and of a program header after it.
struct ElfFile {
  enum Field {
    type = 16,
    machine = 18,
    entry = 24,
    table = 28,
    entry_size = 42,
    entries = 44,
    segment_type = 52,
    segment_offset = 56,
    segment_address = 64,
    size_in_file = 68,
    size_in_memory = 72,
  };

  ElfFile() {
    bytes.resize(84);
    bytes += "code";
    set(type, 2, 2).set(machine, 2, 2).set(entry, 0x4000'0000).set(table, 52);
    set(entry_size, 32, 2).set(entries, 1, 2).set(segment_type, 1).set(segment_offset, 84);
    set(segment_address, 0x4000'0000).set(size_in_file, 4).set(size_in_memory, 8);
  }

  ElfFile& set(Field field, std::uint32_t value, std::size_t size = 4) {
    for (; size > 0; value >>= 8U) {
      bytes[field + --size] = static_cast<char>(value);
    }
    return *this;
  }

  [[nodiscard]] std::string refusal(BoardType board = BoardType::leon3) const {
    const auto image = Image::parse(bytes, Board::standard(board));
    return image ? "" : image.error().message;
  }

  std::string bytes{"\177ELF\1\2\1"};
};

}  // namespace orrery

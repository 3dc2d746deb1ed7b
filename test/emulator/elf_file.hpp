#pragma once

#include <string>

#include <elf.h>

#include "orrery/emulator/image.hpp"

namespace orrery {

/// Offsets are those of the ELF specification's 32-bit header, and of a program header after it.
struct ElfFile {
  enum Field {
    type = 16,
    machine = 18,
    entry = 24,
    table = 28,
    flags = 36,
    entry_size = 42,
    entries = 44,
    segment_type = 52,
    segment_offset = 56,
    virtual_address = 60,
    segment_address = 64,
    size_in_file = 68,
    size_in_memory = 72,
    first_word = 84,
    second_word = 88,
  };

  explicit ElfFile(std::uint32_t built_for = EM_SPARC, std::uint32_t address = 0x4000'0000) {
    bytes[EI_DATA] = built_for == EM_SPARC ? ELFDATA2MSB : ELFDATA2LSB;
    bytes.resize(84);
    bytes += "code";
    set(type, 2, 2).set(machine, built_for, 2).set(entry, address).set(table, 52);
    set(entry_size, 32, 2).set(entries, 1, 2).set(segment_type, 1).set(segment_offset, 84);
    set(virtual_address, address)
        .set(segment_address, address)
        .set(size_in_file, 4)
        .set(size_in_memory, 8);
  }

  ElfFile& set(Field field, std::uint32_t value, std::size_t size = 4) {
    for (std::size_t place = 0; place < size; ++place, value >>= 8U) {
      bytes[field + (bytes[EI_DATA] == ELFDATA2MSB ? size - 1 - place : place)] =
          static_cast<char>(value);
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

#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "orrery/emulator/board.hpp"

namespace orrery {

class ElfReader;

/// A program for a board: an ELF executable that has been checked against the board's memory.
class Image {
 public:
  static constexpr std::size_t max_size = std::size_t{256} << 20U;

  static Result<Image> read(const std::filesystem::path& file, const Board& board);

  /// The error completes a sentence that begins with the file's name.
  static Result<Image> parse(std::string bytes, const Board& board);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  /// What memory holds once the program has been loaded.
  void copy_out(std::uint32_t address, std::span<std::byte> bytes) const;

  /// The same, but `bytes` stay as they are outside the segments, and in the section .noinit.
  void load_over(std::uint64_t address, std::span<std::byte> bytes) const;

 private:
  struct Segment {
    AddressRange range;
    AddressRange in_file;
  };

  Result<> read_segments(const ElfReader& elf);
  [[nodiscard]] Result<> check_fit(const Board& board) const;
  [[nodiscard]] Result<> check_entry(const Board& board, std::uint64_t entry) const;

  std::filesystem::path file_;
  std::string bytes_;
  std::vector<Segment> segments_;
  AddressRange no_init_;
};

/// Of an ELF header's e_machine: "ARM".
std::string machine_name(std::uint32_t machine);

/// Of `from`, which lies at `from_address`, copies what `to` overlaps.
void copy_overlap(std::uint64_t from_address, std::span<const std::byte> from,
                  std::uint64_t to_address, std::span<std::byte> to);

}  // namespace orrery

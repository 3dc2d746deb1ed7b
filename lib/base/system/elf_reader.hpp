#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <elf.h>

#include "orrery/system/descriptor.hpp"

struct Elf;

namespace orrery {

/// Reads an ELF file of either class and byte order, and gives its tables in their 64-bit form.
/// A file that is absent, or is not ELF, has a header of zeros and empty tables.
class ElfReader {
 public:
  /// Reads only the parts that are asked for.
  explicit ElfReader(const std::filesystem::path& file);

  /// The bytes outlive the reader.
  explicit ElfReader(std::span<char> bytes);

  [[nodiscard]] Elf64_Ehdr header() const;

  // Fewer than the header counts if the file is cut short.
  [[nodiscard]] std::vector<Elf64_Phdr> segments() const;
  [[nodiscard]] std::vector<Elf64_Shdr> sections() const;

  /// The linker puts the sections' table last, so that is what a cut takes first.
  [[nodiscard]] bool is_cut_short() const { return sections().size() < header().e_shnum; }

  [[nodiscard]] std::string name_of(const Elf64_Shdr& section) const;

  /// Of the table of that type, SHT_SYMTAB or SHT_DYNSYM, with their names.
  [[nodiscard]] std::vector<std::pair<std::string, Elf64_Sym>> symbols(Elf64_Word type) const;

  /// The text with which the section of that name begins.
  [[nodiscard]] std::optional<std::string> text_of_section(std::string_view name) const;

  /// The DT_NEEDED, DT_RPATH and DT_RUNPATH entries of the dynamic section, by their tags.
  [[nodiscard]] std::multimap<Elf64_Sxword, std::string> dynamic_texts() const;

 private:
  struct End {
    void operator()(Elf* elf) const;
  };

  Descriptor file_;
  std::unique_ptr<Elf, End> elf_;
};

}  // namespace orrery

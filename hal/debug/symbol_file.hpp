#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orrery/debug/program_variable.hpp"
#include "orrery/system/descriptor.hpp"

struct Dwarf;
struct Elf;

namespace orrery {

class ElfReader;

/// The names in one ELF file, with their types and lines if it has DWARF. Addresses are the file's
/// own. It reads no other file: only libdwfl, which is not used, asks servers for debugging data.
/// One thread uses it at a time.
class SymbolFile {
 public:
  struct Symbol {
    std::string name;    ///< Demangled.
    std::string source;  ///< The file of a static one, if that is known.
    std::uint64_t address;
    std::uint64_t size;
    bool is_static;
    bool is_per_thread;
  };

  /// A file that cannot be read has no names.
  explicit SymbolFile(const std::filesystem::path& file);
  explicit SymbolFile(std::string bytes);
  SymbolFile(const SymbolFile&) = delete;
  SymbolFile& operator=(const SymbolFile&) = delete;
  ~SymbolFile();

  [[nodiscard]] const std::vector<Symbol>& variables() const { return variables_; }

  /// With what the DWARF knows of their origin: after -flto, the symbols' table has lost that.
  [[nodiscard]] std::vector<Symbol> variables_named(std::string_view name);

  [[nodiscard]] ProgramVariable describe(const Symbol& variable);

  [[nodiscard]] const Symbol* function_at(std::uint64_t address) const;

  /// Whether the file has instructions there, named or not.
  [[nodiscard]] bool has_code_at(std::uint64_t address) const;

  /// "control at aocs.c:120", and one more for each function that this one was inlined into.
  /// Empty if nothing is known.
  [[nodiscard]] std::vector<std::string> describe_code(std::uint64_t address) const;

  [[nodiscard]] bool is_stripped() const { return is_stripped_; }
  [[nodiscard]] bool is_relocatable() const { return is_relocatable_; }

  /// Of its first byte once it is loaded; nothing if it is no program or library.
  [[nodiscard]] std::optional<std::uint64_t> base() const { return base_; }

  /// Either may be null.
  [[nodiscard]] Elf* elf() const { return elf_; }
  [[nodiscard]] Dwarf* dwarf() const { return dwarf_; }

 private:
  void read_symbols(const ElfReader& reader);
  void open_dwarf();
  void index_dwarf_variables();

  /// Where the DWARF may describe it.
  std::vector<std::uint64_t> entries_of(const Symbol& variable);

  std::string bytes_;
  Descriptor file_;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
  ByteOrder order_ = ByteOrder::little;
  bool is_stripped_ = false;
  bool is_relocatable_ = false;
  std::optional<std::uint64_t> base_;
  std::vector<Symbol> variables_;
  std::vector<Symbol> functions_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> code_;  ///< Addresses and sizes.
  /// From each variable's address to its entry in the DWARF. It is made when first needed.
  std::multimap<std::uint64_t, std::uint64_t> entries_;
};

}  // namespace orrery

#include "orrery/debug/symbol_file.hpp"

#include <algorithm>
#include <cstdlib>

#include <cxxabi.h>
#include <dwarf.h>
#include <fcntl.h>
#include <fmt/core.h>

#include "orrery/debug/discarded_code.hpp"
#include "orrery/debug/dwarf_type.hpp"
#include "orrery/system/elf_reader.hpp"

namespace orrery {
namespace {

/// Also without what tools add: "count.0", "send.part.1", "stdout@GLIBC_2.2.5".
std::string demangled(std::string name) {
  name.resize(std::min(name.size(), name.find_first_of(".@")));
  if (name.starts_with("_Z")) {
    const std::unique_ptr<char, decltype(&std::free)> plain(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
    name = plain ? plain.get() : name;
  }
  constexpr std::string_view nameless = "(anonymous namespace)::";
  for (auto place = name.find(nameless); place != std::string::npos; place = name.find(nameless)) {
    name.erase(place, nameless.size());
  }
  return name;
}

std::vector<Dwarf_Die> units_of(Dwarf* dwarf) {
  std::vector<Dwarf_Die> units;
  Dwarf_CU* unit = nullptr;
  for (Dwarf_Die top; dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &top, nullptr) == 0;) {
    units.push_back(top);
  }
  return units;
}

std::optional<std::uint64_t> fixed_address_of(Dwarf_Die variable) {
  Dwarf_Attribute location;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&variable, DW_AT_location, &location), &steps, &count) != 0 ||
      count != 1) {
    return std::nullopt;
  }
  Dwarf_Attribute indexed;
  Dwarf_Addr address = steps->number;
  const bool is_fixed =
      steps->atom == DW_OP_addr ||
      (steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
       dwarf_formaddr(&indexed, &address) == 0);
  return is_fixed ? std::optional(address) : std::nullopt;
}

/// Code that the linker has left out is still described, as if it were at address 0.
bool covers(Dwarf_Die entry, std::uint64_t address) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;) {
    if (begin != 0 && begin <= address && address < end) {
      return true;
    }
  }
  return false;
}

/// The inlined calls that `address` lies in, from the innermost.
std::vector<Dwarf_Die> inlined_calls_at(Dwarf_Die unit, std::uint64_t address) {
  std::vector<Dwarf_Die> calls;
  for (auto left = children_of(unit); !left.empty();) {
    auto entry = left.back();
    left.pop_back();
    if (dwarf_tag(&entry) == DW_TAG_namespace) {
      std::ranges::copy(children_of(entry), std::back_inserter(left));
    } else if (covers(entry, address)) {
      if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) {
        calls.insert(calls.begin(), entry);
      }
      left = children_of(entry);
    }
  }
  return calls;
}

/// Without its folder, which differs from host to host.
std::string source_place(const char* file, std::uint64_t line) {
  return file == nullptr || line == 0
             ? ""
             : fmt::format(" at {}:{}", std::filesystem::path(file).filename().string(), line);
}

}  // namespace

SymbolFile::SymbolFile(const std::filesystem::path& file) {
  read_symbols(ElfReader(file));
  if (base_) {
    file_ = Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
    elf_ = elf_begin(file_.get(), ELF_C_READ, nullptr);
    open_dwarf();
  }
}

SymbolFile::SymbolFile(std::string bytes) : bytes_(std::move(bytes)) {
  read_symbols(ElfReader(std::span(bytes_)));
  elf_ = elf_memory(bytes_.data(), bytes_.size());
  open_dwarf();
}

SymbolFile::~SymbolFile() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

void SymbolFile::open_dwarf() {
  dwarf_ = elf_ != nullptr ? dwarf_begin_elf(elf_, DWARF_C_READ, nullptr) : nullptr;
  if (dwarf_ != nullptr) {
    set_discarded_code_aside(elf_);
  }
}

void SymbolFile::read_symbols(const ElfReader& reader) {
  const auto header = reader.header();
  order_ = header.e_ident[EI_DATA] == ELFDATA2MSB ? ByteOrder::big : ByteOrder::little;
  is_relocatable_ = header.e_type == ET_DYN;
  for (const auto& segment : reader.segments()) {
    if (segment.p_type == PT_LOAD && !base_) {
      base_ = segment.p_vaddr - segment.p_offset;
    }
  }
  for (const auto& section : reader.sections()) {
    if ((section.sh_flags & SHF_EXECINSTR) != 0) {
      code_.emplace_back(section.sh_addr, section.sh_size);
    }
  }
  auto table = reader.symbols(SHT_SYMTAB);
  is_stripped_ = table.empty();
  if (is_stripped_) {
    table = reader.symbols(SHT_DYNSYM);
  }
  std::string source;  // Each file's static names follow its own.
  for (const auto& [name, entry] : table) {
    const auto type = ELF64_ST_TYPE(entry.st_info);
    const bool is_static = ELF64_ST_BIND(entry.st_info) == STB_LOCAL;
    if (type == STT_FILE) {
      source = std::filesystem::path(name).filename();
    } else if (entry.st_shndx != SHN_UNDEF && entry.st_size > 0 &&
               (type == STT_FUNC || type == STT_OBJECT || type == STT_TLS)) {
      const bool is_thumb = type == STT_FUNC && header.e_machine == EM_ARM;
      (type == STT_FUNC ? functions_ : variables_)
          .push_back({demangled(name), is_static ? source : "",
                      entry.st_value & ~std::uint64_t{is_thumb}, entry.st_size, is_static,
                      type == STT_TLS});
    }
  }
}

void SymbolFile::index_dwarf_variables() {
  for (auto left = units_of(dwarf_); !left.empty();) {
    const auto children = children_of(left.back());
    left.pop_back();
    for (auto entry : children) {
      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) {
        left.push_back(entry);
      } else if (const auto address =
                     tag == DW_TAG_variable ? fixed_address_of(entry) : std::nullopt) {
        entries_.emplace(*address, dwarf_dieoffset(&entry));
      }
    }
  }
}

std::vector<std::uint64_t> SymbolFile::entries_of(const Symbol& variable) {
  if (entries_.empty()) {
    index_dwarf_variables();
  }
  std::vector<std::uint64_t> found;
  for (auto [one, end] = entries_.equal_range(variable.address); one != end; ++one) {
    Dwarf_Die entry;
    const char* name = dwarf_diename(dwarf_offdie(dwarf_, one->second, &entry));
    if (name != nullptr && variable.name.ends_with(name)) {
      found.push_back(one->second);
    }
  }
  return found;
}

std::vector<SymbolFile::Symbol> SymbolFile::variables_named(std::string_view name) {
  std::vector<Symbol> found;
  std::ranges::copy_if(variables_, std::back_inserter(found),
                       [name](const Symbol& one) { return one.name == name; });
  for (auto& variable : found) {
    for (const auto offset : entries_of(variable)) {
      Dwarf_Die entry;
      Dwarf_Die unit;
      Dwarf_Attribute origin;
      dwarf_offdie(dwarf_, offset, &entry);
      dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &origin), &entry);
      const char* source = dwarf_diename(dwarf_diecu(&entry, &unit, nullptr, nullptr));
      variable.is_static =
          variable.is_static && dwarf_hasattr_integrate(&entry, DW_AT_external) == 0;
      if (variable.is_static && source != nullptr) {
        variable.source = std::filesystem::path(source).filename();
      }
    }
  }
  return found;
}

ProgramVariable SymbolFile::describe(const Symbol& variable) {
  for (const auto offset : entries_of(variable)) {
    Dwarf_Die entry;
    dwarf_offdie(dwarf_, offset, &entry);
    // A sanitizer may count its own margin into a symbol's size.
    if (auto type = read_dwarf_type(entry, order_); type.size > 0 && type.size <= variable.size) {
      return {variable.address, std::move(type)};
    }
  }
  return {variable.address, {.size = variable.size, .order = order_}};
}

const SymbolFile::Symbol* SymbolFile::function_at(std::uint64_t address) const {
  const auto found = std::ranges::find_if(functions_, [address](const Symbol& function) {
    return address - function.address < function.size;
  });
  return found != functions_.end() ? &*found : nullptr;
}

bool SymbolFile::has_code_at(std::uint64_t address) const {
  // A table of vectors or constants may lie among the code.
  return std::ranges::any_of(code_, [=](auto& one) { return address - one.first < one.second; }) &&
         std::ranges::none_of(variables_,
                              [=](auto& one) { return address - one.address < one.size; });
}

std::vector<std::string> SymbolFile::describe_code(std::uint64_t address) const {
  std::vector<std::string> frames;
  std::string place;
  const auto units = units_of(dwarf_);
  if (const auto found =
          std::ranges::find_if(units, [&](const auto& one) { return covers(one, address); });
      found != units.end()) {
    auto unit = *found;
    auto* row = dwarf_getsrc_die(&unit, address);
    int line = 0;
    dwarf_lineno(row, &line);
    place = source_place(dwarf_linesrc(row, nullptr, nullptr), line);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    for (auto call : inlined_calls_at(unit, address)) {
      const char* name = dwarf_diename(&call);
      frames.push_back((name != nullptr ? name : "an inlined function") + place);
      place = source_place(dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr),
                           number_of(call, DW_AT_call_line));
    }
  }
  if (const auto* function = function_at(address)) {
    frames.push_back(function->name + place);
  } else if (!place.empty()) {
    frames.push_back("code" + place);
  }
  return frames;
}

}  // namespace orrery

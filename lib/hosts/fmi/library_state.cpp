#include "orrery/fmi/library_state.hpp"

#include <algorithm>

#include "orrery/system/elf_reader.hpp"

namespace orrery {
namespace {

/// The compiler's start-up files add a word to each of .data and .bss. The one in .bss has room for
/// an int beside it, so the size does not tell, and a library without its symbols may have state.
bool holds_only_start_up_data(const ElfReader& elf, std::size_t index, const Elf64_Shdr& section) {
  if (section.sh_size > sizeof(Elf64_Addr)) {
    return false;
  }
  bool is_explained = false;
  for (const auto& [name, symbol] : elf.symbols(SHT_SYMTAB)) {
    if (symbol.st_shndx == index) {
      const bool is_of_start_up = name == "__dso_handle" || name == "completed.0";
      if (!is_of_start_up && symbol.st_size > 0) {
        return false;
      }
      is_explained = is_explained || is_of_start_up;
    }
  }
  return is_explained;
}

bool has_variables(const ElfReader& elf) {
  const auto segments = elf.segments();
  const auto is_sealed_after_loading = [&](const Elf64_Shdr& section) {
    return std::ranges::any_of(segments, [&](const Elf64_Phdr& segment) {
      return segment.p_type == PT_GNU_RELRO && section.sh_addr >= segment.p_vaddr &&
             section.sh_addr + section.sh_size <= segment.p_vaddr + segment.p_memsz;
    });
  };
  const auto sections = elf.sections();
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const auto& section = sections[index];
    const bool is_writable = (section.sh_flags & SHF_WRITE) != 0 && section.sh_size > 0 &&
                             !is_sealed_after_loading(section);
    if ((section.sh_flags & SHF_TLS) != 0 || (is_writable && elf.name_of(section) != ".got.plt" &&
                                              !holds_only_start_up_data(elf, index, section))) {
      return true;
    }
  }
  return sections.empty();
}

/// A wrapper may have no variable, and load a library that lies beside it and has many.
bool may_load_by_its_place(const ElfReader& elf) {
  const auto is_of_the_linker = [](const auto& symbol) {
    return symbol.second.st_shndx == SHN_UNDEF && symbol.first.starts_with("dl");
  };
  const auto is_needed_by_path = [](const auto& text) {
    return text.first == DT_NEEDED && text.second.find('/') != std::string::npos;
  };
  return std::ranges::any_of(elf.symbols(SHT_DYNSYM), is_of_the_linker) ||
         std::ranges::any_of(elf.dynamic_texts(), is_needed_by_path);
}

}  // namespace

bool may_keep_state(const std::filesystem::path& library) {
  const ElfReader elf(library);
  return has_variables(elf) || may_load_by_its_place(elf);
}

}  // namespace orrery

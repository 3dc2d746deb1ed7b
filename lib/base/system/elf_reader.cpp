#include "orrery/system/elf_reader.hpp"

#include <cstring>

#include <fcntl.h>
#include <gelf.h>

// Each function of libelf passes on a null argument as a failure.
namespace orrery {
namespace {

/// libelf opens nothing until it has been told the version.
void start_libelf() {
  [[maybe_unused]] static const auto version = elf_version(EV_CURRENT);
}

}  // namespace

ElfReader::ElfReader(const std::filesystem::path& file) {
  if (std::error_code absent; is_regular_file(file, absent)) {
    start_libelf();
    file_ = Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
    elf_.reset(elf_begin(file_.get(), ELF_C_READ, nullptr));
  }
}

ElfReader::ElfReader(std::span<char> bytes) {
  start_libelf();
  elf_.reset(elf_memory(bytes.data(), bytes.size()));
}

void ElfReader::End::operator()(Elf* elf) const {
  elf_end(elf);
}

Elf64_Ehdr ElfReader::header() const {
  GElf_Ehdr header{};
  gelf_getehdr(elf_.get(), &header);
  return header;
}

std::vector<Elf64_Phdr> ElfReader::segments() const {
  std::vector<Elf64_Phdr> found;
  for (GElf_Phdr segment;
       gelf_getphdr(elf_.get(), static_cast<int>(found.size()), &segment) != nullptr;) {
    found.push_back(segment);
  }
  return found;
}

std::vector<Elf64_Shdr> ElfReader::sections() const {
  std::vector<Elf64_Shdr> found;
  for (GElf_Shdr section;
       gelf_getshdr(elf_getscn(elf_.get(), found.size()), &section) != nullptr;) {
    found.push_back(section);
  }
  return found;
}

std::string ElfReader::name_of(const Elf64_Shdr& section) const {
  const char* name = elf_strptr(elf_.get(), header().e_shstrndx, section.sh_name);
  return name != nullptr ? name : "";
}

std::vector<std::pair<std::string, Elf64_Sym>> ElfReader::symbols(Elf64_Word type) const {
  std::vector<std::pair<std::string, Elf64_Sym>> found;
  const auto all = sections();
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index].sh_type != type) {
      continue;
    }
    auto* data = elf_getdata(elf_getscn(elf_.get(), index), nullptr);
    GElf_Sym symbol;
    for (int row = 0; gelf_getsym(data, row, &symbol) != nullptr; ++row) {
      const char* name = elf_strptr(elf_.get(), all[index].sh_link, symbol.st_name);
      found.emplace_back(name != nullptr ? name : "", symbol);
    }
  }
  return found;
}

std::optional<std::string> ElfReader::text_of_section(std::string_view name) const {
  const auto all = sections();
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (name_of(all[index]) == name) {
      const auto* data = elf_getdata(elf_getscn(elf_.get(), index), nullptr);
      const auto* text = data != nullptr ? static_cast<const char*>(data->d_buf) : nullptr;
      return text != nullptr ? std::string(text, strnlen(text, data->d_size)) : "";
    }
  }
  return std::nullopt;
}

std::multimap<Elf64_Sxword, std::string> ElfReader::dynamic_texts() const {
  std::multimap<Elf64_Sxword, std::string> texts;
  const auto all = sections();
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index].sh_type != SHT_DYNAMIC) {
      continue;
    }
    auto* data = elf_getdata(elf_getscn(elf_.get(), index), nullptr);
    GElf_Dyn entry;
    for (int row = 0; gelf_getdyn(data, row, &entry) != nullptr; ++row) {
      if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH) {
        const char* text = elf_strptr(elf_.get(), all[index].sh_link, entry.d_un.d_val);
        texts.emplace(entry.d_tag, text != nullptr ? text : "");
      }
    }
  }
  return texts;
}

}  // namespace orrery

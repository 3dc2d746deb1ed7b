#include "orrery/debug/discarded_code.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "orrery/debug/program_variable.hpp"

namespace orrery {
namespace {

using Bytes = std::span<std::byte>;

/// 0xF0F0F0F0 is the same in either byte order, and has room behind it.
void move_if_zero(Bytes address) {
  if (std::ranges::count(address, std::byte{}) == std::ssize(address)) {
    std::ranges::fill(address, std::byte{0xF0});
  }
}

Bytes bytes_of(const Elf_Data& section) {
  return {static_cast<std::byte*>(section.d_buf), section.d_size};
}

void move_frames(const GElf_Ehdr& header, Elf_Data& section, std::size_t address_size) {
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off next = 0;
       dwarf_next_cfi(header.e_ident, &section, false, next, &next, &entry) == 0;) {
    if (!dwarf_cfi_cie_p(&entry) &&
        std::cmp_greater(entry.fde.end - entry.fde.start, address_size)) {
      const auto place = entry.fde.start - static_cast<const std::uint8_t*>(section.d_buf);
      move_if_zero(bytes_of(section).subspan(place, address_size));
    }
  }
}

/// See "The Line Number Program Header" in the DWARF standard. In a program, a run of zeros is no
/// instruction, so the bytes of DW_LNE_set_address before one can be nothing else.
void move_lines(Bytes rest, ByteOrder order, std::size_t address_size) {
  const auto take = [order](Bytes& from, std::size_t size) {
    const auto value = size <= from.size() ? integer_in(from, {.size = size, .order = order}) : 0;
    from = from.subspan(std::min(size, from.size()));
    return value;
  };
  const std::array set_address{std::byte{}, static_cast<std::byte>(1 + address_size),
                               std::byte{DW_LNE_set_address}};
  while (!rest.empty()) {
    auto length = take(rest, 4);
    const bool is_wide = length == UINT32_MAX;
    length = is_wide ? take(rest, 8) : length;
    auto unit = rest.first(std::min(length, rest.size()));
    rest = rest.subspan(unit.size());
    if (take(unit, 2) >= 5) {
      take(unit, 2);
    }
    const auto header_length = take(unit, is_wide ? 8 : 4);
    for (unit = unit.subspan(std::min(header_length, unit.size())); !unit.empty();) {
      unit = {std::search(unit.begin(), unit.end(), set_address.begin(), set_address.end()),
              unit.end()};
      take(unit, set_address.size());
      move_if_zero(unit.first(std::min(address_size, unit.size())));
    }
  }
}

}  // namespace

void set_discarded_code_aside(Elf* elf) {
  GElf_Ehdr header{};
  gelf_getehdr(elf, &header);
  const std::size_t address_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  const auto order = header.e_ident[EI_DATA] == ELFDATA2MSB ? ByteOrder::big : ByteOrder::little;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr described{};
    gelf_getshdr(section, &described);
    const char* text = elf_strptr(elf, header.e_shstrndx, described.sh_name);
    const std::string_view name = text != nullptr ? text : "";
    const bool is_frames = name == ".debug_frame";
    auto* data = is_frames || name == ".debug_line" ? elf_getdata(section, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr) {
      is_frames ? move_frames(header, *data, address_size)
                : move_lines(bytes_of(*data), order, address_size);
    }
  }
}

}  // namespace orrery

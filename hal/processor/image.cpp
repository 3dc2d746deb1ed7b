#include "orrery/emulator/image.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <fstream>

#include <endian.h>
#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/emulator/arm_attributes.hpp"
#include "orrery/system/descriptor.hpp"
#include "orrery/system/elf_reader.hpp"

namespace orrery {
namespace {

constexpr std::uint64_t linker_page_size = 0x1'0000;

/// What the header of a program for an architecture says.
struct Target {
  std::uint32_t machine;
  std::string_view name;
  std::uint32_t instruction_alignment;
};

Target target_of(const Board& board) {
  constexpr std::array<Target, 3> targets{
      {{EM_SPARC, "SPARC", 4}, {EM_ARM, "ARM", 2}, {EM_RISCV, "RISC-V", 2}}};
  return targets.at(static_cast<std::size_t>(board.architecture));
}

Result<> check_header(const Elf64_Ehdr& header, const Board& board) {
  const auto target = target_of(board);
  const bool is_wide = header.e_machine == EM_RISCV && header.e_ident[EI_CLASS] == ELFCLASS64;
  if ((header.e_machine != target.machine && header.e_machine != EM_NONE) || is_wide) {
    return failure(fmt::format("is built for {}{}, and the {} is a 32-bit {}",
                               is_wide ? "64-bit " : "", machine_name(header.e_machine),
                               board.name(), target.name));
  }
  if (header.e_machine != target.machine || header.e_ident[EI_CLASS] != ELFCLASS32 ||
      header.e_ident[EI_DATA] != (board.is_big_endian() ? ELFDATA2MSB : ELFDATA2LSB)) {
    return failure(
        fmt::format("is damaged: its header is not that of a 32-bit, {}-endian {} program",
                    board.is_big_endian() ? "big" : "little", target.name));
  }
  if (header.e_type != ET_EXEC) {
    return failure("is an object file or a library, not a program; link it with -static -no-pie");
  }
  return {};
}

Result<> check_cortex_m3(const ElfReader& elf, std::string_view file) {
  constexpr int v7e_m = 13;  // From here on, each has instructions that an ARMv7-M lacks.
  constexpr std::string_view fix = "build it with -mcpu=cortex-m3 -mfloat-abi=soft";
  ArmAttributes needs;
  for (const auto& section : elf.sections()) {
    if (section.sh_type == SHT_ARM_ATTRIBUTES && section.sh_offset < file.size()) {
      needs = ArmAttributes::parse(file.substr(section.sh_offset, section.sh_size));
    }
  }
  if ((needs.profile != 0 && needs.profile != 'M') || needs.architecture >= v7e_m) {
    return failure(fmt::format(
        "is built for the ARM {}, whose instructions the cortex-m3 does not all have; {}",
        quoted(needs.cpu), fix));
  }
  if (needs.uses_fpu || (elf.header().e_flags & EF_ARM_ABI_FLOAT_HARD) != 0) {
    return failure(fmt::format("is built for an FPU, and the cortex-m3 has none; {}", fix));
  }
  return {};
}

/// A segment is loaded at one address, and may be copied to another at which the program uses it.
Result<> check_places_in_use(const ElfReader& elf, const Board& board) {
  auto strays = elf.segments();
  std::erase_if(strays, [&](const Elf64_Phdr& segment) {
    return segment.p_type != PT_LOAD || segment.p_memsz == 0 ||
           segment.p_vaddr == segment.p_paddr ||
           board.has_memory_at({segment.p_vaddr, segment.p_memsz});
  });
  // Where there is an MMU, code at such an address shows that the program maps its own memory.
  const bool is_mapped =
      board.architecture != Architecture::arm &&
      std::ranges::any_of(strays, [](auto& one) { return (one.p_flags & PF_X) != 0; });
  if (strays.empty() || is_mapped) {
    return {};
  }
  return failure(fmt::format("is linked to use {}, and the {} has {}; change its linker script",
                             AddressRange{strays[0].p_vaddr, strays[0].p_memsz}.describe(),
                             board.name(), board.describe_memory()));
}

auto cut_short(std::size_t size, std::uint64_t needed) {
  return failure(
      fmt::format("is cut short: it has {} bytes, and needs {}; copy it again", size, needed));
}

}  // namespace

std::string machine_name(std::uint32_t machine) {
  switch (machine) {
    case EM_386:
      return "x86";
    case EM_X86_64:
      return "x86-64";
    case EM_ARM:
      return "ARM";
    case EM_AARCH64:
      return "AArch64";
    case EM_PPC:
      return "PowerPC";
    case EM_RISCV:
      return "RISC-V";
    case EM_SPARC:
      return "SPARC";
    case EM_SPARC32PLUS:
      return "SPARC V8+";
    case EM_SPARCV9:
      return "64-bit SPARC";
    default:
      return fmt::format("machine {}", machine);
  }
}

Result<Image> Image::read(const std::filesystem::path& file, const Board& board) {
  const auto name = '"' + printable(file.string()) + "\" ";
  std::error_code error;
  const auto size = std::filesystem::file_size(file, error);
  if (error) {
    return failure(name + (error == std::errc::not_supported
                               ? "is not a regular file"
                               : "cannot be read: " + error.message()));
  }
  if (size > max_size) {
    return failure(fmt::format("{}is over the limit of {} MiB; strip it", name, max_size >> 20U));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    return failure(name + "cannot be read: " + errno_text());
  }
  auto image = parse(std::move(bytes), board);
  if (!image) {
    return failure(name + image.error().message);
  }
  image->file_ = file;
  return image;
}

Result<Image> Image::parse(std::string bytes, const Board& board) {
  Image image;
  image.bytes_ = std::move(bytes);
  if (!image.bytes_.starts_with(ELFMAG)) {
    return failure(
        image.bytes_.empty()
            ? "is empty"
            : "is not an ELF file; give the linker's output, not a raw or S-record copy");
  }
  if (image.bytes_.size() < sizeof(Elf32_Ehdr)) {
    return cut_short(image.bytes_.size(), sizeof(Elf32_Ehdr));
  }
  const ElfReader elf{std::span(image.bytes_)};
  const auto header = elf.header();
  return check_header(header, board)
      .and_then([&] { return image.read_segments(elf); })
      .and_then([&] {
        return board.type == BoardType::cortex_m3 ? check_cortex_m3(elf, image.bytes_) : Result<>();
      })
      .and_then([&] { return image.check_fit(board); })
      .and_then([&] { return check_places_in_use(elf, board); })
      .and_then([&] { return image.check_entry(board, header.e_entry); })
      .map([&] { return std::move(image); });
}

Result<> Image::read_segments(const ElfReader& elf) {
  const auto header = elf.header();
  const AddressRange file{0, bytes_.size()};
  const AddressRange table{header.e_phoff, header.e_phnum * sizeof(Elf32_Phdr)};
  if (table.size > 0 && header.e_phentsize != sizeof(Elf32_Phdr)) {
    return failure("is damaged: its program headers have the wrong size");
  }
  // The linker puts the sections' table last, so that is what a cut takes first.
  const AddressRange sections{header.e_shoff, header.e_shnum * sizeof(Elf32_Shdr)};
  if (!file.holds(table) || !file.holds(sections)) {
    return cut_short(file.size, std::max(table.end(), sections.end()));
  }
  for (const auto& entry : elf.segments()) {
    const Segment segment{{entry.p_paddr, entry.p_memsz}, {entry.p_offset, entry.p_filesz}};
    if (entry.p_type == PT_INTERP) {
      return failure("needs an operating system to link it; build it for the bare board");
    }
    if (entry.p_type != PT_LOAD) {
      continue;
    }
    if (segment.in_file.size > segment.range.size) {
      return failure("is damaged: a segment is larger in the file than in memory");
    }
    if (segment.in_file.size > 0 && !file.holds(segment.in_file)) {
      return cut_short(file.size, segment.in_file.end());
    }
    if (segment.range.size > 0) {
      segments_.push_back(segment);
    }
  }
  for (const auto& section : elf.sections()) {
    if (section.sh_type == SHT_NOBITS && (section.sh_flags & SHF_EXECINSTR) != 0 &&
        AddressRange{section.sh_addr, section.sh_size}.holds({header.e_entry, 1})) {
      return failure(
          "has only debug information, and no code; give the file that it was split from");
    }
    if (section.sh_type == SHT_NOBITS && elf.name_of(section) == ".noinit") {
      no_init_ = {section.sh_addr, section.sh_size};
    }
  }
  return segments_.empty() ? failure("has nothing to load") : Result<>();
}

Result<> Image::check_fit(const Board& board) const {
  const auto stray_on = [this](const Board& candidate) {
    return std::ranges::find_if(segments_, [&](const Segment& segment) {
      // A linker may put the file's headers in the page before the program, where no memory is.
      const auto lead = candidate.ram.address - segment.range.address;
      const bool leads_in =
          segment.in_file.address == 0 && lead <= linker_page_size && lead < segment.range.size;
      return !candidate.has_memory_at(
          leads_in ? AddressRange{candidate.ram.address, segment.range.size - lead}
                   : segment.range);
    });
  };
  if (const auto stray = stray_on(board); stray != segments_.end()) {
    const auto other =
        Board::standard(board.type == BoardType::leon3 ? BoardType::erc32 : BoardType::leon3);
    return failure(
        fmt::format("loads at {}, and the {} has {}{}", stray->range.describe(), board.name(),
                    board.describe_memory(),
                    other.architecture == board.architecture && stray_on(other) == segments_.end()
                        ? fmt::format("; it would fit the {}", other.name())
                        : ""));
  }
  const auto tree = board.device_tree();
  if (std::ranges::any_of(segments_, [&](auto& segment) { return segment.range.overlaps(tree); })) {
    return failure(
        fmt::format("loads over the device tree, at {}; raise ram_mib", tree.describe()));
  }
  return {};
}

Result<> Image::check_entry(const Board& board, std::uint64_t entry) const {
  if (board.architecture == Architecture::arm) {
    // A Cortex-M starts where its vector table says, in Thumb state.
    std::array<std::uint32_t, 2> vectors{};
    copy_out(0, std::as_writable_bytes(std::span(vectors)));
    entry = le32toh(vectors[1]);
    if (entry % 2 == 0) {
      return failure(fmt::format(
          "has no vector table at address 0: the reset vector there is {:#010x}, and not the odd "
          "address of Thumb code; see examples/flight_software/cortex-m3.ld",
          entry));
    }
    // A program with no stack in the table sets its own.
    if (const auto stack = le32toh(vectors[0]); stack != 0 && !board.has_ram_at({stack - 1, 1})) {
      return failure(
          fmt::format("has its stack below {:#010x}, and the {} has {}; change its linker script",
                      stack, board.name(), board.describe_memory()));
    }
    --entry;
  }
  if (entry % target_of(board).instruction_alignment != 0 || !board.has_memory_at({entry, 4})) {
    return failure(fmt::format("has its entry at {:#010x}, where no instruction can be", entry));
  }
  return {};
}

void Image::copy_out(std::uint32_t address, std::span<std::byte> bytes) const {
  std::ranges::fill(bytes, std::byte());
  load_over(address, bytes);
}

void Image::load_over(std::uint64_t address, std::span<std::byte> bytes) const {
  for (const auto& [range, in_file] : segments_) {
    const auto end = std::min(range.end(), address + bytes.size());
    for (auto place = std::max(range.address, address); place < end; ++place) {
      bytes[place - address] = no_init_.holds({place, 1}) ? bytes[place - address] : std::byte();
    }
    if (in_file.size > 0) {
      copy_overlap(range.address,
                   std::as_bytes(std::span(bytes_)).subspan(in_file.address, in_file.size), address,
                   bytes);
    }
  }
}

void copy_overlap(std::uint64_t from_address, std::span<const std::byte> from,
                  std::uint64_t to_address, std::span<std::byte> to) {
  const auto first = std::max(from_address, to_address);
  const auto end = std::min(from_address + from.size(), to_address + to.size());
  if (first < end) {
    std::ranges::copy(from.subspan(first - from_address, end - first), &to[first - to_address]);
  }
}

}  // namespace orrery

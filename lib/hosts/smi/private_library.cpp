#include "orrery/smi/private_library.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "orrery/core/text.hpp"
#include "orrery/system/float_modes.hpp"

namespace orrery {
namespace {

using Image = std::vector<char>;

constexpr std::uintmax_t max_library_size = std::uintmax_t{1} << 30U;

template <class T>
std::optional<T> read_at(const Image& image, std::uint64_t offset) {
  if (offset > image.size() || image.size() - offset < sizeof(T)) {
    return std::nullopt;
  }
  T value;
  std::memcpy(&value, &image[offset], sizeof value);
  return value;
}

Result<Image> read_image(const std::filesystem::path& file) {
  std::error_code error;
  const auto size = std::filesystem::file_size(file, error);
  if (error) {
    return failure(error.message());
  }
  if (size > max_library_size) {
    return failure("it is larger than the limit of 1 GiB");
  }
  Image image(size);
  if (!std::ifstream(file, std::ios::binary).read(image.data(), std::ssize(image))) {
    return failure(errno_text());
  }
  return image;
}

/// Makes the library's references to its own symbols stay inside this copy. Otherwise the dynamic
/// linker would share C++ inline variables (which are "unique") among all copies, and would bind a
/// function called `step` or `index` to the C library's.
void bind_to_itself(Image& image, const Elf64_Shdr& table) {
  for (std::uint64_t offset = 0; offset < table.sh_size; offset += sizeof(Elf64_Sym)) {
    auto symbol = read_at<Elf64_Sym>(image, table.sh_offset + offset);
    if (!symbol) {
      return;
    }
    if (ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE) {
      symbol->st_info =
          static_cast<unsigned char>(ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol->st_info)));
    } else if (ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL && symbol->st_shndx != SHN_UNDEF &&
               symbol->st_other == STV_DEFAULT) {
      symbol->st_other = STV_PROTECTED;
    }
    std::memcpy(&image[table.sh_offset + offset], &*symbol, sizeof *symbol);
  }
}

Result<Image> isolate(Image image) {
  const auto header = read_at<Elf64_Ehdr>(image, 0);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_type != ET_DYN) {
    return failure("it is not a 64-bit Linux shared library; build it with -shared -fPIC");
  }
  for (std::size_t index = 0; index < header->e_shnum; ++index) {
    const auto section = read_at<Elf64_Shdr>(image, header->e_shoff + index * sizeof(Elf64_Shdr));
    if (!section) {
      // The dynamic linker would map what is missing, and die of SIGBUS.
      return failure("the file is cut short; copy or build it again");
    }
    if (section->sh_type == SHT_DYNSYM) {
      bind_to_itself(image, *section);
    }
  }
  return image;
}

/// Debian names the package of a run-time library after the version in the file's name.
std::string package_hint(std::string_view message) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> runtimes{
      {{"libgfortran.so.", "libgfortran"}, {"libgnat-", "libgnat-"}, {"libgnarl-", "libgnat-"}}};
  for (const auto& [file, package] : runtimes) {
    if (message.starts_with(file)) {
      const auto rest = message.substr(file.size());
      return fmt::format("; install the package {}{}", package,
                         rest.substr(0, rest.find_first_not_of("0123456789")));
    }
  }
  return "";
}

std::string linker_error(const std::string& own_path) {
  std::string message = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread in glibc.
  return message.starts_with(own_path + ": ") ? message.substr(own_path.size() + 2)
                                              : message + package_hint(message);
}

}  // namespace

std::optional<std::string> text_of_section(const std::filesystem::path& file,
                                           std::string_view section) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) {
    return std::nullopt;
  }
  std::ifstream input(file, std::ios::binary);
  // What lies beyond the end of the file reads as zeros.
  const auto read = [&]<class T>(T value, std::uint64_t offset) {
    input.clear();
    input.seekg(static_cast<std::streamoff>(offset));
    input.read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  };
  const auto text_at = [&](std::uint64_t offset) {
    const auto letters = read(std::array<char, 200>(), offset);
    return std::string(letters.begin(), std::ranges::find(letters, '\0'));
  };
  const auto header = read(Elf64_Ehdr(), 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return std::nullopt;
  }
  const auto section_at = [&](std::size_t index) {
    return read(Elf64_Shdr(), header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto names = section_at(header.e_shstrndx).sh_offset;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    if (const auto entry = section_at(index); text_at(names + entry.sh_name) == section) {
      return text_at(entry.sh_offset);
    }
  }
  return std::nullopt;
}

Result<PrivateLibrary> PrivateLibrary::open(const std::filesystem::path& file) {
  const auto refuse = [&](const std::string& cause, Blame blame = Blame::input) {
    return failure(fmt::format("cannot load {}: {}", quoted(file.string()), cause), blame);
  };
  const auto image = read_image(file).and_then(isolate);
  if (!image) {
    return refuse(image.error().message);
  }
  PrivateLibrary library(Descriptor(memfd_create("orrery-model", MFD_CLOEXEC)));
  if (!library.copy_ || !library.copy_.write_all({image->data(), image->size()})) {
    return refuse("no copy can be made in memory: " + errno_text(), Blame::host);
  }

  const KeptFloatModes float_modes;
  constexpr int mode = RTLD_NOW | RTLD_LOCAL;
  library.handle_ = dlopen(library.copy_path().c_str(), mode);
  if (library.handle_ == nullptr) {
    // The copy has another $ORIGIN. The original finds the dependencies that lie beside it, and
    // the copy then finds them loaded.
    const auto path = std::filesystem::absolute(file).string();
    void* original = dlopen(path.c_str(), mode);
    if (original == nullptr) {
      return refuse(linker_error(path));
    }
    library.handle_ = dlopen(library.copy_path().c_str(), mode);
    const auto cause = library.handle_ == nullptr ? linker_error(library.copy_path()) : "";
    dlclose(original);
    if (library.handle_ == nullptr) {
      return refuse(cause);
    }
  }
  return library;
}

PrivateLibrary::PrivateLibrary(PrivateLibrary&& other) noexcept
    : copy_(std::move(other.copy_)), handle_(std::exchange(other.handle_, nullptr)) {}

PrivateLibrary::~PrivateLibrary() {
  if (handle_ != nullptr) {
    dlclose(handle_);
    // The dynamic linker knows a library by its path. One that it cannot unload keeps its
    // descriptor, or the next copy would get the same path and be taken for this one.
    if (dlopen(copy_path().c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) {
      copy_.release();
    }
  }
}

void* PrivateLibrary::symbol(const char* name) const {
  return dlsym(handle_, name);
}

bool PrivateLibrary::contains(const void* address) const {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname == copy_path();
}

// Not /proc/self, which a debugger would read as its own.
std::string PrivateLibrary::copy_path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), copy_.get());
}

}  // namespace orrery

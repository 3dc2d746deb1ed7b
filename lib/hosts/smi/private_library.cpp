#include "orrery/smi/private_library.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <span>
#include <system_error>
#include <utility>
#include <vector>

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "orrery/core/bytes.hpp"
#include "orrery/core/text.hpp"
#include "orrery/system/elf_reader.hpp"
#include "orrery/system/float_modes.hpp"

namespace orrery {
namespace {

using Image = std::vector<char>;

constexpr std::uintmax_t max_library_size = std::uintmax_t{1} << 30U;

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
void bind_to_itself(std::span<char> table) {
  for (std::uint64_t offset = 0; offset + sizeof(Elf64_Sym) <= table.size();
       offset += sizeof(Elf64_Sym)) {
    auto symbol = load<Elf64_Sym>(table, offset);
    if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE) {
      symbol.st_info =
          static_cast<unsigned char>(ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info)));
    } else if (ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL && symbol.st_shndx != SHN_UNDEF &&
               symbol.st_other == STV_DEFAULT) {
      symbol.st_other = STV_PROTECTED;
    }
    store(&table[offset], symbol);
  }
}

Result<Image> isolate(Image image) {
  const ElfReader elf(image);
  const auto header = elf.header();
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_DYN) {
    return failure("it is not a 64-bit Linux shared library; build it with -shared -fPIC");
  }
  if (elf.is_cut_short()) {
    // The dynamic linker would map what is missing, and die of SIGBUS.
    return failure("the file is cut short; copy or build it again");
  }
  for (const auto& section : elf.sections()) {
    if (section.sh_type == SHT_DYNSYM && section.sh_offset < image.size()) {
      const auto rest = std::span(image).subspan(section.sh_offset);
      bind_to_itself(rest.first(std::min(section.sh_size, rest.size())));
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
    const link_map* map = nullptr;
    void* const inside = dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_ld : nullptr;
    dlclose(handle_);
    // The dynamic linker knows a library by its path. One that it cannot unload keeps its
    // descriptor, or the next copy would get the same path and be taken for this one. Asking by
    // that path would go through all the libraries.
    if (dl_find_object found; _dl_find_object(inside, &found) == 0) {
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

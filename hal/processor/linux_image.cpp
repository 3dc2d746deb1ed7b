#include "orrery/emulator/linux_image.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "orrery/core/text.hpp"
#include "orrery/emulator/image.hpp"
#include "orrery/system/child_process.hpp"
#include "orrery/system/elf_reader.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view dynamic_linker = "/lib64/ld-linux-x86-64.so.2";

}  // namespace

Result<> check_linux_file(const fs::path& file) {
  if (access(file.c_str(), R_OK) != 0) {
    return failure("cannot be read: " + errno_text());
  }
  const ElfReader elf(file);
  const auto header = elf.header();
  if (header.e_type == ET_NONE) {
    return failure("is not an ELF program; if it is a script, name the program that it starts");
  }
  if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    return failure(fmt::format("is built for {}; build it for x86-64 Linux, or choose another type",
                               machine_name(header.e_machine)));
  }
  if (elf.is_cut_short()) {
    return failure("is cut short; copy it again");
  }
  const auto segments = elf.segments();
  if (std::ranges::count(segments, PT_INTERP, &Elf64_Phdr::p_type) == 0) {
    return failure(header.e_entry == 0
                       ? "is a library or an object file; name the program"
                       : "is linked statically, so its clocks and waits cannot be put in "
                         "simulation time; link it without -static");
  }
  if (const auto linker = elf.text_of_section(".interp"); linker && *linker != dynamic_linker) {
    return failure(fmt::format("needs the dynamic linker {}; build it with this host's glibc",
                               printable(*linker)));
  }
  for (const auto& [tag, library] : elf.dynamic_texts()) {
    if (library.starts_with("libasan.") || library.starts_with("libtsan.")) {
      return failure(
          "is built with a sanitizer that takes over its threads and signals; build it "
          "without -fsanitize=address or -fsanitize=thread");
    }
  }
  return access(file.c_str(), X_OK) == 0 ? Result<>() : failure("is not executable; use chmod +x");
}

namespace {

/// LD_LIBRARY_PATH, for a process that does not run in the copy of the folder.
std::string library_path_of(const LinuxImage& image) {
  const auto found = image.environment.find("LD_LIBRARY_PATH");
  std::istringstream entries(found != image.environment.end() ? found->second : "");
  std::string list = "/nonexistent";  // An empty list would leave Orrery's own in force.
  for (std::string entry; std::getline(entries, entry, ':');) {
    entry = entry.starts_with("/flight") ? '.' + entry.substr(7) : entry;
    list += ':' + (entry.starts_with('$') ? entry : (image.folder / entry).string());
  }
  return list;
}

/// As the dynamic linker finds them.
Result<std::vector<fs::path>> libraries_of(const LinuxImage& image) {
  const Descriptor output(memfd_create("orrery-libraries", MFD_CLOEXEC));
  auto linker = ChildProcess::start(
      {std::string(dynamic_linker), "--library-path", library_path_of(image), "--list", image.file},
      {}, {output.get(), -1});
  if (!linker) {
    return failure("cannot be run, as this host is not x86-64 Linux with glibc");
  }
  linker->fate(std::chrono::seconds(30));
  std::ifstream lines(fmt::format("/proc/self/fd/{}", output.get()));
  std::vector<fs::path> libraries;
  for (std::string line; std::getline(lines, line);) {
    if (const auto arrow = line.find(" => /"); arrow != std::string::npos) {
      libraries.emplace_back(line.substr(arrow + 4, line.rfind(" (0x") - arrow - 4));
    } else if (!line.starts_with('\t')) {
      const auto start = line.starts_with(image.file.string()) ? image.file.native().size() + 1 : 0;
      return failure(
          fmt::format("cannot be loaded: {}; install that library, or name its folder "
                      "with environment: {{LD_LIBRARY_PATH: FOLDER}}",
                      printable(trimmed(std::string_view(line).substr(start)))));
    }
  }
  if (!linker->has_succeeded()) {
    return failure("cannot be loaded; build it again");
  }
  return libraries;
}

/// Its whole folder, where its plug-ins may be; but not all of /tmp.
fs::path place_to_show(const fs::path& file) {
  std::error_code ignored;
  const auto folder = fs::canonical(file.parent_path(), ignored);
  return folder.parent_path() != "/" ? folder : folder / file.filename();
}

}  // namespace

Result<> LinuxImage::choose_file(const fs::path& given) {
  std::error_code absent;
  file = fs::canonical(given, absent);
  const auto checked = absent ? failure("cannot be read: " + absent.message())
                       : !is_regular_file(file, absent) ? failure("is not a regular file")
                                                        : check_linux_file(file);
  return checked.and_then([this] { return libraries_of(*this); })
      .map([this](const std::vector<fs::path>& found) {
        needed.insert(place_to_show(file));
        for (const auto& library : found) {
          needed.insert(place_to_show(library));
          if (std::error_code ignored; !has_in_folder(fs::canonical(library, ignored))) {
            libraries[library] = last_write_time(library, ignored);
          }
        }
      })
      .map_error([&](const Error& error) {
        return Error{fmt::format("\"{}\" {}", printable(given.string()), error.message)};
      });
}

Result<> LinuxImage::check_libraries_unchanged() const {
  for (const auto& [library, written] : libraries) {
    if (std::error_code ignored; last_write_time(library, ignored) != written) {
      return failure(printable(library.string()) +
                         " has changed since the run began, so the flight program cannot boot "
                         "again; a library in its folder is copied, and may change",
                     Blame::host);
    }
  }
  return {};
}

Result<> LinuxImage::choose_folder(const fs::path& given) {
  std::error_code error;
  if (!is_directory(given, error)) {
    return failure("there is no folder " + printable(given.string()));
  }
  folder = fs::canonical(given, error);
  std::uintmax_t size = 0;
  std::size_t count = 0;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code no_file;
    size += entry->is_regular_file(no_file) ? entry->file_size(no_file) : 0;
    if (size > max_folder_size || ++count > max_folder_entries) {
      return failure(
          fmt::format("each run copies it, so the limit is {} MiB and {} files; give the "
                      "program a folder of its own",
                      max_folder_size >> 20U, max_folder_entries));
    }
  }
  return error ? failure("it cannot be read: " + error.message()) : Result<>();
}

}  // namespace orrery

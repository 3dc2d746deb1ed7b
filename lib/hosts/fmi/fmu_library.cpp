#include "orrery/fmi/fmu_library.hpp"

#include <system_error>
#include <utility>

#include <dlfcn.h>
#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/fmi/python_host.hpp"
#include "orrery/system/elf_reader.hpp"

namespace orrery {
namespace {

#if defined(__aarch64__)
constexpr Elf64_Half own_machine = EM_AARCH64;
#else
constexpr Elf64_Half own_machine = EM_X86_64;
#endif

/// The dynamic linker calls a library for another processor missing, and dies of one cut short.
Result<> check_elf(const std::filesystem::path& file) {
  const auto name = quoted(file.filename().string());
  const ElfReader elf(file);
  const auto header = elf.header();
  if (header.e_type != ET_DYN) {
    return failure(name + " is not a Linux shared library");
  }
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != own_machine) {
    return failure(name + " was built for another kind of processor", Blame::host);
  }
  if (elf.is_cut_short()) {
    return failure(name + " is cut short");
  }
  return {};
}

bool lacks_python(std::string_view linker_error) {
  return linker_error.find("undefined symbol: Py") != std::string_view::npos ||
         linker_error.find("undefined symbol: _Py") != std::string_view::npos;
}

std::vector<std::string> essential_functions(const ModelDescription& model) {
  std::vector<std::string> names{"EnterInitializationMode", "ExitInitializationMode", "DoStep",
                                 "Terminate", "FreeInstance"};
  names.insert(names.begin(), model.is_fmi3() ? "InstantiateCoSimulation" : "Instantiate");
  for (auto& name : names) {
    name.insert(0, model.is_fmi3() ? "fmi3" : "fmi2");
  }
  return names;
}

}  // namespace

Result<std::unique_ptr<FmuLibrary>> FmuLibrary::load(FmuSource& source) {
  const auto place = source.place_an_instance();
  if (!place) {
    return failure(place.error());
  }
  auto library = std::make_unique<FmuLibrary>(*place);
  auto loaded = library->open(place->library);
  for (const auto& name : essential_functions(source.file().description())) {
    loaded = loaded.and_then([&] { return library->find(name).map([](void* /*found*/) {}); });
  }
  return loaded.map([&] {
    renew_python_modules(library->resources());
    return std::move(library);
  });
}

FmuLibrary::~FmuLibrary() {
  for (; !handles_.empty(); handles_.pop_back()) {
    dlclose(handles_.back());
  }
  // Left to the last of many instances, this could take long enough to pass for a hang.
  if (std::error_code ignored; place_.others) {
    remove_all(place_.folder, ignored);
  }
}

Result<> FmuLibrary::open(const std::filesystem::path& file, int depth) {
  constexpr int max_depth = 16;
  if (auto checked = check_elf(file); !checked) {
    return checked;
  }
  std::string last_missing;
  for (bool has_python = false;;) {
    if (void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      handles_.push_back(handle);
      return {};
    }
    std::string cause = dlerror();
    if (lacks_python(cause) && !std::exchange(has_python, true)) {
      if (auto started = start_python(); !started) {
        return started;
      }
      continue;
    }
    const auto end_of_name = cause.find(": cannot open shared object file");
    if (end_of_name == std::string::npos) {
      if (const auto own = file.parent_path().string() + '/'; cause.starts_with(own)) {
        cause.erase(0, own.size());
      }
      const bool is_noexec = cause.find("failed to map segment") != std::string::npos;
      return failure(printable(cause) +
                         (is_noexec ? "; set TMPDIR to a folder that is not mounted noexec" : ""),
                     Blame::host);
    }

    // Many FMUs bring libraries along without telling the linker to look beside them.
    const auto missing = cause.substr(0, end_of_name);
    const auto beside = file.parent_path() / missing;
    if (missing == last_missing) {
      return failure(fmt::format("{} needs the library {}, which lies beside it but lacks that "
                                 "soname; unpack the FMU and add that folder to LD_LIBRARY_PATH, "
                                 "or have it linked with -rpath '$ORIGIN'",
                                 quoted(file.filename().string()), quoted(missing)),
                     Blame::host);
    }
    if (std::error_code ignored; depth == max_depth || !is_regular_file(beside, ignored)) {
      return failure(fmt::format("{} needs the library {}, which cannot be found; install it, or "
                                 "add its folder to LD_LIBRARY_PATH",
                                 quoted(file.filename().string()), quoted(missing)),
                     Blame::host);
    }
    if (auto opened = open(beside, depth + 1); !opened) {
      return opened;
    }
    last_missing = missing;
  }
}

Result<void*> FmuLibrary::find(const std::string& function) const {
  if (void* address = dlsym(handles_.back(), function.c_str())) {
    return address;
  }
  return failure("its library does not export " + function);
}

}  // namespace orrery

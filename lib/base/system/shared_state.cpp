#include "orrery/system/shared_state.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "orrery/core/text.hpp"
#include "orrery/system/elf_reader.hpp"

namespace orrery {
namespace {

/// Threads can call these side by side, but for the functions below.
constexpr auto thread_safe_libraries = std::to_array<std::string_view>(
    {"libc.so.", "libm.so.", "libmvec.so.", "libpthread.so.", "libdl.so.", "librt.so.", "ld-linux",
     "libgcc_s.so.", "libstdc++.so.", "libgfortran.so.", "libquadmath.so."});

/// Each keeps state between calls, for the process or for the thread.
constexpr auto stateful_functions = std::to_array<std::string_view>({"rand",
                                                                     "srand",
                                                                     "random",
                                                                     "srandom",
                                                                     "drand48",
                                                                     "lrand48",
                                                                     "mrand48",
                                                                     "srand48",
                                                                     "strtok",
                                                                     "signgam",
                                                                     "gmtime",
                                                                     "localtime",
                                                                     "asctime",
                                                                     "ctime",
                                                                     "fesetround",
                                                                     "fesetenv",
                                                                     "setlocale",
                                                                     "uselocale",
                                                                     "pthread_setspecific",
                                                                     "tss_set",
                                                                     "dlopen",
                                                                     "_gfortran_rand",
                                                                     "_gfortran_irand",
                                                                     "_gfortran_random_*",
                                                                     "_gfortran_arandom_*",
                                                                     "Py*"});

bool is_stateful(std::string_view function) {
  return std::ranges::any_of(stateful_functions,
                             [&](auto pattern) { return matches(pattern, function); });
}

/// Every Ada model has these from GNAT's run-time library, which is linked in by whole files. It
/// calls them only for the dates of files and the wall clock, on which no run that repeats depends.
bool comes_with_ada(std::string_view function) {
  return function == "gmtime" || function == "localtime";
}

std::string find_shared_state(const std::filesystem::path& library) {
  const ElfReader elf(library);
  const auto symbols = elf.symbols(SHT_DYNSYM);
  const bool is_ada = std::ranges::any_of(
      symbols, [](const auto& each) { return each.first == "orrery_ada_init"; });
  for (const auto& [name, symbol] : symbols) {
    if (symbol.st_shndx == SHN_UNDEF && is_stateful(name) && !(is_ada && comes_with_ada(name))) {
      return "it uses " + name + ", which keeps state outside the model";
    }
  }
  for (const auto& [tag, name] : elf.dynamic_texts()) {
    const auto is_it = [&name = name](std::string_view known) { return name.starts_with(known); };
    if (tag == DT_NEEDED && std::ranges::none_of(thread_safe_libraries, is_it)) {
      return "it uses " + printable(name) + ", which is loaded once for all models";
    }
  }
  const auto segments = elf.segments();
  return std::ranges::count(segments, PT_TLS, &Elf64_Phdr::p_type) > 0
             ? "it has thread-local variables"
             : "";
}

}  // namespace

const std::string& SharedState::find_in(const std::filesystem::path& copy) {
  if (!found_) {
    found_ = find_shared_state(copy);
  }
  return *found_;
}

}  // namespace orrery

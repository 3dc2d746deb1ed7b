#include "orrery/maths/maths_escapes.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include "orrery/core/text.hpp"
#include "orrery/maths/portable_functions.hpp"
#include "orrery/system/elf_reader.hpp"

namespace orrery {
namespace {

using Names = std::initializer_list<std::string_view>;

constexpr WarningKind maths_escape{
    "maths_escape", [](std::string_view library, const Evidence& evidence) {
      return fmt::format(
          "{} may give other bits on another machine: {}. If only this machine counts, set "
          "simulation.maths: host",
          library, evidence.words[0]);
    }};

constexpr std::string_view vector_call = "build it with -fno-tree-vectorize";
constexpr std::string_view finite_call = "build it without -ffast-math and -Ofast";
constexpr std::string_view wide_call = "use double, not long double";
constexpr std::string_view complex_call = "write complex functions with real ones";
constexpr std::string_view other_call = "build a function of your own into it";
constexpr std::string_view matrix_call =
    "write it as loops, or build with -O2 and fixed sizes up to 30";
constexpr std::string_view clones =
    "build it for one processor, without target_clones or a static libm";
constexpr std::string_view tuned_library = "build the routines' plain source into it";

#define X(name) #name,
constexpr std::array replaced_names{ORRERY_UNARY_MATHS(X) ORRERY_BINARY_MATHS(X) "sincos",
                                    "lgamma"};
#undef X

/// What libm rounds as it likes, and has no portable twin. sqrt, fmod and their like are exact.
constexpr std::array unreplaced_names{"j0", "j1", "jn", "y0", "y1", "yn", "gamma", "pow10"};
constexpr std::array complex_names{"cabs",  "carg",  "csqrt",  "cexp",   "clog",  "clog10", "cpow",
                                   "csin",  "ccos",  "ctan",   "casin",  "cacos", "catan",  "csinh",
                                   "ccosh", "ctanh", "casinh", "cacosh", "catanh"};

bool matches_any(Names patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](auto pattern) { return matches(pattern, name); });
}

bool is_form_of(std::span<const char* const> stems, Names endings, std::string_view name) {
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    return name.starts_with(stem) && std::ranges::count(endings, name.substr(stem.size())) > 0;
  });
}

/// How to do without a function that a library imports, or nothing if it is harmless.
std::optional<std::string_view> mend_for(std::string_view name) {
  const Names any_type{"", "f", "l", "f32", "f32x", "f64", "f64x", "f128"};
  // The names of C++ guard variables begin with _ZGV too, and go on with a capital or a digit.
  if (matches_any({"_ZGVb*", "_ZGVc*", "_ZGVd*", "_ZGVe*", "_ZGVn*", "_ZGVs*"}, name)) {
    return vector_call;
  }
  if (matches("__*_finite", name) && !matches_any({"__sqrt*", "__fmod*", "__remainder*"}, name)) {
    return finite_call;
  }
  if (is_form_of(complex_names, any_type, name) || matches("_gfortran_specific__*_c*", name)) {
    return complex_call;
  }
  if (is_form_of(replaced_names, {"l", "l_r", "f64x", "f128"}, name)) {
    return wide_call;
  }
  if (is_form_of(unreplaced_names, any_type, name) ||
      is_form_of(replaced_names, {"f32", "f32x", "f64"}, name) ||
      matches("_gfortran_bessel_*", name)) {
    return other_call;
  }
  if (matches_any({"_gfortran_matmul_r*", "_gfortran_matmul_c*"}, name)) {
    return matrix_call;
  }
  return std::nullopt;
}

/// These hold far more than any one model calls, so a model is judged by what it takes from them.
bool is_language_runtime(std::string_view soname) {
  return matches_any({"ld-linux*", "libc.so*", "libm.so*", "libmvec.so*", "libgcc_s.so*",
                      "libstdc++.so*", "libatomic.so*", "libgfortran.so*", "libquadmath.so*",
                      "libgnat-*", "libgnarl-*", "lib*san.so*"},
                     soname);
}

/// These choose their code by the processor.
bool is_tuned_library(std::string_view soname) {
  return matches_any({"lib*blas*.so*", "liblapack*", "libblis*", "libmkl*", "libfftw*",
                      "libimf.so*", "libsvml.so*"},
                     soname);
}

/// Empty if it is not loaded.
std::string path_of_loaded(const std::string& soname) {
  void* handle = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) {
    return "";
  }
  const link_map* map = nullptr;
  std::string path = dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
  dlclose(handle);
  return path;
}

/// Goes through a library and those that it needs.
class EscapeSearch {
 public:
  void search(const std::filesystem::path& file, const std::string& who) {
    const ElfReader elf(file);
    search_symbols(elf, who);
    for (const auto& [tag, soname] : elf.dynamic_texts()) {
      if (tag != DT_NEEDED || is_language_runtime(soname) || !seen_.insert(soname).second) {
        continue;
      }
      if (is_tuned_library(soname)) {
        note(who, "needs", {soname}, tuned_library);
      } else {
        search(path_of_loaded(soname), fmt::format("{}, which it needs,", printable(soname)));
      }
    }
  }

  [[nodiscard]] std::string text() const { return fmt::to_string(fmt::join(clauses_, "; ")); }

 private:
  void search_symbols(const ElfReader& elf, const std::string& who) {
    std::map<std::string_view, std::set<std::string>> calls_by_mend;
    std::set<std::string> chosen;
    bool asks_the_processor = false;
    for (const auto table : {SHT_DYNSYM, SHT_SYMTAB}) {
      for (const auto& [name, symbol] : elf.symbols(table)) {
        const auto type = ELF64_ST_TYPE(symbol.st_info);
        const bool is_import = table == SHT_DYNSYM && symbol.st_shndx == SHN_UNDEF;
        asks_the_processor |= name == "__cpu_model";
        if (type == STT_GNU_IFUNC && symbol.st_shndx != SHN_UNDEF) {
          chosen.insert(name);
        } else if (const auto mend =
                       is_import && type != STT_OBJECT ? mend_for(name) : std::nullopt) {
          calls_by_mend[*mend].insert(name);
        }
      }
    }
    for (const auto& [mend, calls] : calls_by_mend) {
      note(who, "calls", calls, mend);
    }
    if (!chosen.empty()) {
      note(who, "has the processor choose", chosen, clones);
    } else if (asks_the_processor) {
      note(who, "calls", {"__builtin_cpu_supports"}, clones);
    }
  }

  void note(const std::string& who, std::string_view verb, const std::set<std::string>& names,
            std::string_view mend) {
    clauses_.push_back(fmt::format("{} {} {} ({})", who, verb,
                                   some_of(std::vector(names.begin(), names.end())), mend));
  }

  std::set<std::string> seen_;
  std::vector<std::string> clauses_;
};

}  // namespace

void MathsEscapes::examine(const std::filesystem::path& library,
                           const std::filesystem::path& source) {
  if (maths_ == Maths::host) {
    return;
  }
  const auto [entry, is_new] = findings_.try_emplace(source.empty() ? library : source);
  auto& finding = entry->second;
  if (is_new) {
    EscapeSearch search;
    search.search(library, "it");
    const auto& path = entry->first;
    finding = {(path.has_filename() ? path : path.parent_path()).filename().string(),
               search.text()};
  }
  if (!finding.escapes.empty()) {
    notices_.warn(maths_escape, finding.name, {.words = {finding.escapes}});
  }
}

}  // namespace orrery

#include "orrery/debug/program_symbols.hpp"

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "orrery/core/backtrace_mark.hpp"
#include "orrery/core/text.hpp"
#include "orrery/debug/process_threads.hpp"
#include "orrery/debug/unwind.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_frames_shown = 24;

/// Where the colon of "aocs.c:counter" is, if there is one.
std::size_t end_of_place(std::string_view expression) {
  const auto colon = expression.find(':');
  return colon == std::string_view::npos || expression.substr(colon).starts_with("::")
             ? std::string_view::npos
             : colon;
}

/// A line of /proc/PID/maps.
struct MappedRange {
  explicit MappedRange(const std::string& line) {
    std::istringstream fields(line);
    std::string passed_over;
    fields >> std::hex >> begin;
    fields.ignore() >> end >> passed_over >> offset >> passed_over >> inode >> std::ws;
    std::getline(fields, path);
  }

  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::string inode;
  std::string path;
};

}  // namespace

std::vector<ProgramSymbols::Module> ProgramSymbols::modules() const {
  for (int thread = 0; (thread = live_thread_of(process_id_)) != 0; files_.clear()) {
    auto loaded = modules_of_process(thread);
    if (live_thread_of(process_id_) != thread) {
      continue;  // It has ended meanwhile, so a file may not have been read.
    }
    if (!loaded.empty()) {
      return loaded;
    }
    break;
  }
  if (!files_.contains("")) {
    bytes_.empty() ? files_.try_emplace("", file_) : files_.try_emplace("", std::string(bytes_));
  }
  auto& image = files_.at("");
  return {{.name = file_.filename(), .symbols = &image, .is_unplaced = image.is_relocatable()}};
}

/// The program has a mount namespace of its own, so its paths count from its own root.
std::vector<ProgramSymbols::Module> ProgramSymbols::modules_of_process(int thread_id) const {
  const auto folder = fmt::format("/proc/{}", thread_id);
  std::error_code gone;
  const auto program = std::filesystem::read_symlink(folder + "/exe", gone).string();
  std::ifstream maps(folder + "/maps");
  std::vector<Module> found;
  std::string last_path;
  for (std::string line; !gone && std::getline(maps, line);) {
    const MappedRange range(line);
    if (range.path == last_path && !found.empty()) {
      found.back().end = range.end;
    } else if (range.offset == 0 && range.path.starts_with('/')) {
      const bool is_program = range.path == program;
      const std::filesystem::path file = folder + (is_program ? "/exe" : "/root" + range.path);
      auto& symbols = files_.try_emplace(range.inode + range.path, file).first->second;
      if (const auto base = symbols.base()) {
        last_path = range.path;
        found.push_back({is_program ? file_.filename() : file.filename(), &symbols,
                         range.begin - *base, range.begin, range.end});
      }
    }
  }
  std::stable_partition(found.begin(), found.end(),
                        [&](auto& one) { return one.name == file_.filename(); });
  return found;
}

Result<ProgramSymbols::Match> ProgramSymbols::choose(const std::vector<Module>& modules,
                                                     std::string_view place,
                                                     std::string_view name) {
  const bool is_global = name.starts_with("::");
  name.remove_prefix(is_global ? 2 : 0);
  std::vector<Match> matches;
  for (const auto& module : modules) {
    for (const auto& symbol : module.symbols->variables_named(name)) {
      const auto is_alias = [&](const Match& other) {
        return other.module == &module && other.symbol.address == symbol.address;
      };
      if (!(is_global && symbol.is_static) &&
          (place.empty() || place == symbol.source || place == module.name) &&
          std::ranges::none_of(matches, is_alias)) {
        matches.push_back({&module, symbol});
      }
    }
    if (!matches.empty() && &module == &modules.front()) {
      break;  // As for the dynamic linker, the program's own hides a library's.
    }
  }
  if (matches.size() == 1) {
    return matches.front();
  }
  if (matches.size() > 1) {
    std::vector<std::string> names;
    for (const auto& [module, symbol] : matches) {
      const auto& file = symbol.source.empty() ? module->name : symbol.source;
      names.push_back((symbol.is_static || module != &modules.front() ? file : ":") + ':' +
                      symbol.name);
    }
    if (std::set(names.begin(), names.end()).size() == 1) {
      return failure(
          fmt::format("{} variables are called {}, and no source file tells them apart; "
                      "rename one, or build with -g if they are in different files",
                      matches.size(), quoted(name)));
    }
    return failure(fmt::format("{} variables are called {}; say which: {}", matches.size(),
                               quoted(name), printable(some_of(names))));
  }
  Suggestion suggestion(name);
  for (const auto& module : modules) {
    for (const auto& symbol : module.symbols->variables()) {
      suggestion.consider(symbol.name);
    }
  }
  const auto& program = modules.front();
  return failure(fmt::format("{} has no global or static variable {}{}",
                             printable(place.empty() ? program.name : place), quoted(name),
                             program.symbols->is_stripped() ? "; give the program unstripped"
                             : suggestion.best() != name    ? suggestion.hint()
                                                            : ""));
}

Result<ProgramVariable> ProgramSymbols::find(std::string_view expression) const {
  const auto colon = end_of_place(expression);
  const auto place = colon == std::string_view::npos ? "" : expression.substr(0, colon);
  expression.remove_prefix(colon == std::string_view::npos ? 0 : colon + 1);
  const auto name = expression.substr(0, expression.find_first_of(".["));

  const std::lock_guard lock(mutex_);
  const auto all = modules();
  return choose(all, place, name).and_then([&](const Match& match) -> Result<ProgramVariable> {
    if (match.symbol.is_per_thread) {
      return failure(quoted(name) + " is thread-local: each thread has its own");
    }
    auto variable = match.module->symbols->describe(match.symbol);
    variable.address += match.module->bias;
    variable.is_unplaced = match.module->is_unplaced;
    return variable.select(printable(name), expression.substr(name.size()));
  });
}

std::string ProgramSymbols::describe_backtrace(std::span<const std::uint64_t> addresses) const {
  const std::lock_guard lock(mutex_);
  const auto all = modules();
  std::vector<std::string> frames;
  for (const auto address : addresses) {
    const auto module = std::ranges::find_if(
        all, [address](const Module& one) { return one.begin <= address && address < one.end; });
    const auto names = module != all.end() && !module->is_unplaced
                           ? module->symbols->describe_code(address - module->bias)
                           : std::vector<std::string>();
    frames.insert(frames.end(), names.begin(), names.end());
    if (names.empty()) {
      frames.push_back(module != all.end() && module->bias != 0
                           ? fmt::format("{}+{:#x}", module->name, address - module->bias)
                           : fmt::format("{:#010x}", address));
    } else if (names.back() == "main" || names.back().starts_with("main at ")) {
      break;
    }
  }
  const bool is_cut = frames.size() > max_frames_shown;
  frames.resize(std::min(frames.size(), max_frames_shown));
  return frames.empty()
             ? ""
             : printable(fmt::format("{}{}{}", backtrace_mark, fmt::join(frames, ", called from "),
                                     is_cut ? ", and more" : ""));
}

std::string ProgramSymbols::describe_backtrace(StoppedProcessor& processor) const {
  std::unique_lock lock(mutex_);
  const auto addresses = unwind(processor, *modules().front().symbols);
  lock.unlock();
  return describe_backtrace(addresses);
}

}  // namespace orrery

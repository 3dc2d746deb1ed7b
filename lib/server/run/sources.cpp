#include "orrery/run/sources.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>

#include "orrery/core/text.hpp"
#include "orrery/run/run.hpp"
#include "orrery/run_file/source_keys.hpp"

namespace orrery {
namespace {

/// The system's libraries differ from host to host. The others are copies of a model's own file.
bool is_users_library(std::string_view path) {
  return std::ranges::none_of(std::array{"/usr/lib/*", "/usr/lib64/*", "/lib/*", "/lib64/*",
                                         "/memfd:*", "/dev/*", "*/orrery-scratch.*"},
                              [path](std::string_view pattern) { return matches(pattern, path); });
}

/// The code that this process has mapped and a run file does not list, such as a card's plug-in. A
/// hash is empty if the file has been replaced since, which proc(5) shows as " (deleted)".
std::map<std::filesystem::path, std::string> linked_libraries(std::span<const SourceFile> known) {
  constexpr std::string_view deleted = " (deleted)";
  std::error_code unknown;
  const auto program = std::filesystem::read_symlink("/proc/self/exe", unknown);
  std::map<std::filesystem::path, std::string> libraries;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    auto path = line.substr(std::min(line.find('/'), line.size()));
    if (path.empty() || line.find(" r-xp ") != line.find(' ') || !is_users_library(path) ||
        path == program.native()) {
      continue;
    }
    const bool is_replaced = path.ends_with(deleted);
    path.resize(path.size() - (is_replaced ? deleted.size() : 0));
    if (is_replaced || std::ranges::none_of(known, [&](const SourceFile& file) {
          return equivalent(file.path, path, unknown);
        })) {
      libraries[path] = is_replaced ? "" : hash_of_file(path).value_or("");
    }
  }
  return libraries;
}

}  // namespace

Json sources_json(const Run* run) {
  static const auto program = hash_of_file("/proc/self/exe").value_or("");
  Json json{{"program", program}, {"files", Json::array()}};
  if (run == nullptr) {
    return json;
  }
  const auto add = [&](std::string_view key, const std::filesystem::path& path,
                       const std::string& hash) {
    json["files"].push_back({{"key", key}, {"path", path.string()}, {"hash", hash}});
  };
  const auto& files = run->journal().source_files();
  for (const auto& file : files) {
    const auto of_yaml =
        file.path == run->source().file ? source_key::scenario : source_key::document;
    add(file.key.empty() ? of_yaml : std::string_view(file.key), file.path, file.hash);
  }
  for (const auto& [folder, listing] : run->source().documents->folders()) {
    add(source_key::folder, folder, hash_of_listing(listing));
  }
  for (const auto& [library, hash] : linked_libraries(files)) {
    add(source_key::linked, library, hash);
  }
  return json;
}

}  // namespace orrery

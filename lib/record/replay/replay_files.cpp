#include "orrery/replay/replay_files.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/run_file/needed_libraries.hpp"
#include "orrery/run_file/saved_hashes.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

bool is_a_file(const fs::path& path) {
  std::error_code absent;
  return is_regular_file(path, absent);
}

bool is_there(const fs::path& path) {
  std::error_code absent;
  return exists(path, absent);
}

/// Whether a key of the scenario names it.
bool is_ingredient(const SourceFile& file) {
  return !file.text && !is_key_of_needed_library(file.key);
}

fs::path recorded_path_of(const RunInfo& run, const SourceFile& file) {
  return run.directory / file.path;
}

/// "/rack/models/eps.so" is tried as rack/models/eps.so, models/eps.so and eps.so.
std::vector<fs::path> find_by_tail(std::span<const fs::path> folders, const fs::path& original) {
  std::vector<fs::path> found;
  const auto whole = original.lexically_normal().relative_path();
  for (const auto& folder : folders) {
    for (auto first = whole.begin(); first != whole.end(); ++first) {
      auto candidate = folder;
      std::for_each(first, whole.end(), [&](const fs::path& part) { candidate /= part; });
      if (is_there(candidate)) {
        found.push_back(std::move(candidate));
      }
    }
  }
  return found;
}

/// Beside the run file, and in the current folder.
std::vector<fs::path> find_nearby(const RunReader& run, const fs::path& original) {
  return find_by_tail(std::array{run.path().parent_path(), fs::path()}, original);
}

/// Why the file, or a library that it would bring along from its own folder, is not known to be
/// what the run had. Empty if they all are.
std::string doubt_about(const std::string& key, const fs::path& path, const SavedHashes& saved,
                        IngredientCache& cache) {
  std::vector files{std::pair(key, path)};
  for (const auto& library : cache.needs_of(path)) {
    if (library.moves_with_it) {
      files.emplace_back(library.key_under(key), library.path);
    }
  }
  for (const auto& [its_key, file] : files) {
    if (!saved.has(its_key)) {
      return "no hash was recorded by which to check " + file.string();
    }
    if (saved.has_changed(its_key, cache.hash_of(file))) {
      return file.string() + " does not have the recorded hash";
    }
  }
  return "";
}

fs::path locate_file(const SourceFile& file, const RunReader& run,
                     std::span<const fs::path> folders, const SavedHashes& saved,
                     IngredientCache& cache) {
  auto original = recorded_path_of(run.info(), file);
  if (const auto named = find_by_tail(folders, original); !named.empty()) {
    return named.front();
  }
  if (!is_there(original)) {
    for (const auto& candidate : find_nearby(run, original)) {
      if (doubt_about(file.key, candidate, saved, cache).empty()) {
        return candidate;
      }
    }
  }
  return original;
}

void collect_files(const Node& node, const std::set<std::string>& keys, FilesByKey& files) {
  if (node.is_list()) {
    for (const auto& item : node.items()) {
      collect_files(item, keys, files);
    }
  } else if (node.is_mapping()) {
    for (const auto& [key, value] : Mapping(node).entries()) {
      collect_files(value, keys, files);
    }
  } else if (const auto path = keys.contains(node.path()) ? node.file() : std::nullopt) {
    files[node.path()] = *path;
  }
}

std::string as_yaml_text(std::string_view text) {
  std::string yaml = "\"";
  for (const unsigned char letter : text) {
    const bool is_plain = letter >= ' ' && letter != '"' && letter != '\\' && letter != 0x7F;
    yaml += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\x{:02x}", letter);
  }
  return yaml + '"';
}

}  // namespace

FilesByKey locate_files(const RunReader& run, std::span<const fs::path> folders) {
  const SavedHashes saved(run.info().files);
  IngredientCache cache;
  FilesByKey found;
  for (const auto& file : run.info().files) {
    if (std::error_code unknown; is_ingredient(file)) {
      found[file.key] = absolute(locate_file(file, run, folders, saved, cache), unknown);
    }
  }
  return found;
}

std::vector<std::string> overrides_for(const RunInfo& run, const FilesByKey& files) {
  std::vector<std::string> overrides;
  for (const auto& file : run.files) {
    const auto found = files.find(file.key);
    if (std::error_code absent;
        found != files.end() && !equivalent(found->second, file.path, absent)) {
      overrides.push_back(file.key + '=' + as_yaml_text(found->second.native()));
    }
  }
  return overrides;
}

FilesByKey files_named_by(const ScenarioSource& source, const RunInfo& run) {
  std::set<std::string> keys;
  for (const auto& file : run.files) {
    keys.insert(file.key);
  }
  FilesByKey files;
  Mistakes found_by_loading;
  if (const auto root = source.documents->open(source.file, found_by_loading, source.overrides)) {
    collect_files(*root, keys, files);
  }
  return files;
}

Result<> check_all_there(const RunReader& run, const FilesByKey& files) {
  for (const auto& file : run.info().files) {
    const auto original = recorded_path_of(run.info(), file);
    const auto named = files.find(file.key);
    if (named == files.end() || named->second != original || is_there(original)) {
      continue;
    }
    const auto others = find_nearby(run, original);
    IngredientCache cache;
    return failure(printable(fmt::format(
        "{} ({}) is no longer at {}, {} with --files FOLDER", file.path.filename().string(),
        file.key, original.lexically_normal().string(),
        others.empty() ? "nor beside the run file; say where it is"
                       : fmt::format("and {}; if you trust it, name its folder",
                                     doubt_about(file.key, others.front(),
                                                 SavedHashes(run.info().files), cache)))));
  }
  return {};
}

Result<> check_folders_are_used(const RunInfo& run, std::span<const fs::path> folders,
                                const FilesByKey& files) {
  const SavedHashes saved(run.files);
  IngredientCache cache;
  bool is_used = folders.empty() || files.empty();
  for (const auto& [key, path] : files) {
    for (const auto& library : cache.needs_of(path)) {
      for (const auto& offered : find_by_tail(folders, library.path.filename())) {
        if (saved.has_changed(library.key_under(key), cache.hash_of(offered)) &&
            cache.hash_of(offered) != cache.hash_of(library.path)) {
          return failure(printable(fmt::format(
              "--files: {} has changed, but {} would load {}; set LD_LIBRARY_PATH to its folder",
              offered.string(), path.filename().string(), library.path.string())));
        }
      }
    }
  }
  for (const auto& file : run.files) {
    is_used =
        is_used || (!file.text && !find_by_tail(folders, recorded_path_of(run, file)).empty());
  }
  if (is_used) {
    return {};
  }
  return failure(printable(fmt::format(
      "--files: {} holds none of the run's files, such as {}; name the folder that has it",
      folders.front().string(), files.begin()->second.filename().string())));
}

std::string ChangedFile::describe() const {
  return printable(path.filename() == recorded_path.filename()
                       ? path.string() + " has changed since the run was recorded."
                       : fmt::format("{} is not the {} that was recorded.", path.string(),
                                     recorded_path.filename().string()));
}

std::vector<ChangedFile> changed_among(const RunInfo& run, const FilesByKey& files) {
  const SavedHashes saved(run.files);
  IngredientCache cache;
  std::vector<ChangedFile> changed;
  const auto compare = [&](const std::string& key, const fs::path& path) {
    if (is_there(path) && saved.has_changed(key, cache.hash_of(path)) &&
        std::ranges::count(changed, path, &ChangedFile::path) == 0) {
      changed.push_back({path, std::ranges::find(run.files, key, &SourceFile::key)->path});
    }
  };
  for (const auto& [key, path] : files) {
    compare(key, path);
    for (const auto& library : cache.needs_of(path)) {
      compare(library.key_under(key), library.path);
    }
  }
  return changed;
}

std::vector<fs::path> edited_documents(const RunInfo& run) {
  std::vector<fs::path> edited;
  for (const auto& file : run.files) {
    const auto path = run.directory / file.path;
    if (file.text && is_a_file(path) && hash_of_file(path).value_or(file.hash) != file.hash) {
      edited.push_back(path.lexically_normal());
    }
  }
  return edited;
}

}  // namespace orrery

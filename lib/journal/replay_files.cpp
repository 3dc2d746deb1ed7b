#include "orrery/journal/replay_files.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

bool is_a_file(const fs::path& path) {
  std::error_code absent;
  return is_regular_file(path, absent);
}

/// "/rack/models/eps.so" is tried as rack/models/eps.so, models/eps.so and eps.so.
std::optional<fs::path> find_by_tail(const fs::path& folder, const fs::path& original) {
  const auto whole = original.lexically_normal().relative_path();
  for (auto first = whole.begin(); first != whole.end(); ++first) {
    auto candidate = folder;
    std::for_each(first, whole.end(), [&](const fs::path& part) { candidate /= part; });
    if (is_a_file(candidate)) {
      return candidate;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> locate_file(const fs::path& original, const RunReader& run,
                                    std::span<const fs::path> folders) {
  for (const auto& folder : folders) {
    if (auto found = find_by_tail(folder, original)) {
      return found;
    }
  }
  if (std::error_code absent; exists(original, absent)) {
    return original;
  }
  const auto beside = find_by_tail(run.path().parent_path(), original);
  return beside ? beside : find_by_tail({}, original);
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
  FilesByKey found;
  for (const auto& file : run.info().files) {
    if (const auto path = file.text ? std::nullopt
                                    : locate_file(run.info().directory / file.path, run, folders)) {
      std::error_code unknown;
      found[file.key] = absolute(*path, unknown);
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

std::string ChangedFile::describe() const {
  return printable(path.filename() == recorded_path.filename()
                       ? path.string() + " has changed since the run was recorded."
                       : fmt::format("{} is not the {} that was recorded.", path.string(),
                                     recorded_path.filename().string()));
}

std::vector<ChangedFile> changed_among(const RunInfo& run, const FilesByKey& files) {
  std::map<fs::path, std::string> hashes;  // Many models may share a library.
  std::vector<ChangedFile> changed;
  for (const auto& file : run.files) {
    const auto found = files.find(file.key);
    if (found == files.end() || file.hash.empty()) {
      continue;
    }
    const auto& path = found->second;
    if (!hashes.contains(path)) {
      hashes[path] = hash_of_file(path).value_or("");
    }
    if (hashes[path] != file.hash && std::ranges::count(changed, path, &ChangedFile::path) == 0) {
      changed.push_back({path, file.path});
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

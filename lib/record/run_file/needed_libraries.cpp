#include "orrery/run_file/needed_libraries.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "orrery/run_file/run_file.hpp"
#include "orrery/system/elf_reader.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view needs_word = " needs ";

struct SearchFolder {
  fs::path path;
  bool moves_with_the_model;
};

void add_folders(const std::string& list, const NeededLibrary& owner,
                 std::vector<SearchFolder>& folders) {
  std::istringstream entries(list);
  for (std::string entry; std::getline(entries, entry, ':');) {
    bool has_origin = false;
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (std::error_code unknown; entry.starts_with(origin)) {
        entry.replace(0, origin.size(), absolute(owner.path, unknown).parent_path().string());
        has_origin = true;
      }
    }
    folders.push_back({entry, has_origin && owner.moves_with_it});
  }
}

/// In the order that ld.so(8) gives, up to the system's own folders. Only an RPATH is handed down.
void add_needs(const NeededLibrary& owner, std::vector<SearchFolder> handed_down,
               std::vector<NeededLibrary>& found) {
  const auto texts = ElfReader(owner.path).dynamic_texts();
  const auto text_of = [&](Elf64_Sxword tag) {
    return texts.contains(tag) ? texts.find(tag)->second : "";
  };
  std::vector<SearchFolder> folders;
  if (!texts.contains(DT_RUNPATH)) {
    add_folders(text_of(DT_RPATH), owner, folders);
    folders.insert(folders.end(), handed_down.begin(), handed_down.end());
    handed_down = folders;
  }
  const char* const from_environment = std::getenv("LD_LIBRARY_PATH");
  add_folders(from_environment != nullptr ? from_environment : "", {}, folders);
  add_folders(text_of(DT_RUNPATH), owner, folders);

  for (const auto& entry : texts) {
    const auto& name = entry.second;
    if (entry.first != DT_NEEDED || std::ranges::count(found, name, &NeededLibrary::name) > 0) {
      continue;
    }
    // A name with a slash is a path. One that is relative starts in the current folder.
    const auto places = name.find('/') == std::string::npos
                            ? folders
                            : std::vector<SearchFolder>{{{}, !name.starts_with('/')}};
    const auto place = std::ranges::find_if(places, [&](const SearchFolder& folder) {
      std::error_code absent;
      return is_regular_file(folder.path / name, absent);
    });
    if (place != places.end()) {
      const NeededLibrary library{name, place->path / name, place->moves_with_the_model};
      found.push_back(library);
      add_needs(library, handed_down, found);
    }
  }
}

}  // namespace

std::string NeededLibrary::key_under(const std::string& key) const {
  return key + std::string(needs_word) + name;
}

bool is_key_of_needed_library(std::string_view key) {
  return key.find(needs_word) != std::string_view::npos;
}

const std::string& IngredientCache::hash_of(const fs::path& path) {
  const auto [entry, is_new] = hashes_.try_emplace(path);
  if (is_new) {
    entry->second = hash_of_ingredient(path);
  }
  return entry->second;
}

const std::vector<NeededLibrary>& IngredientCache::needs_of(const fs::path& path) {
  const auto [entry, is_new] = needs_.try_emplace(path);
  if (is_new) {
    add_needs({.path = path, .moves_with_it = true}, {}, entry->second);
  }
  return entry->second;
}

}  // namespace orrery

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

/// A library that the dynamic linker would load for a model's, and not from the system's folders.
struct NeededLibrary {
  std::string name;  ///< As it is asked for.
  std::filesystem::path path;
  bool moves_with_it = false;  ///< It was found from the model's own folder, by $ORIGIN.

  /// For a run file's table of files: "equipment[2].library needs libtables.so".
  [[nodiscard]] std::string key_under(const std::string& key) const;
};

bool is_key_of_needed_library(std::string_view key);

/// What there is to know of the files that a run is made from. Each is read once, as many models
/// may share a library.
class IngredientCache {
 public:
  /// As hash_of_ingredient().
  const std::string& hash_of(const std::filesystem::path& path);

  /// Directly or through each other. None if it is no shared library. Nothing is loaded.
  const std::vector<NeededLibrary>& needs_of(const std::filesystem::path& path);

 private:
  std::map<std::filesystem::path, std::string> hashes_;
  std::map<std::filesystem::path, std::vector<NeededLibrary>> needs_;
};

}  // namespace orrery

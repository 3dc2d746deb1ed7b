#pragma once

#include <map>
#include <string>

namespace orrery {

/// The hashes that a run file or a checkpoint has of its models' files, by key. One may be missing
/// or empty, as format 1 has none of a folder or a needed library. Such a file is then neither
/// known to be the same, nor to have changed.
class SavedHashes {
 public:
  /// Each file has a `key` and a `hash`.
  template <class Files>
  explicit SavedHashes(const Files& files) {
    for (const auto& file : files) {
      if (!file.hash.empty()) {
        hashes_[file.key] = file.hash;
      }
    }
  }

  [[nodiscard]] bool has(const std::string& key) const { return hashes_.contains(key); }

  [[nodiscard]] bool has_changed(const std::string& key, const std::string& present_hash) const {
    return has(key) && hashes_.at(key) != present_hash;
  }

 private:
  std::map<std::string, std::string> hashes_;
};

}  // namespace orrery

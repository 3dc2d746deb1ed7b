#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/config/node.hpp"

namespace orrery {

/// The parsed YAML files of one scenario. Each is read once, so a simulation that is built again
/// from the same Documents is the same even if the files have changed.
class Documents {
 public:
  Documents();
  Documents(Documents&& other) noexcept;
  Documents& operator=(Documents&& other) noexcept;
  ~Documents();

  /// The root of the file that the user named, changed by `dotted.key=value` overrides.
  /// Nothing if the file cannot be read or parsed, which is recorded.
  /// The same file and overrides give the same root, and record the same mistakes, every time.
  std::optional<Node> open(const std::filesystem::path& file, Mistakes& mistakes,
                           std::span<const std::string> overrides = {});

  /// The root of a file that `reference` led to. If it cannot be read, the mistake is placed there.
  std::optional<Node> open(const std::filesystem::path& file, const Node& reference);

  /// A folder's YAML files in name order. Any other path stands for itself.
  Result<std::vector<std::filesystem::path>> files_at(const std::filesystem::path& path);

  /// What files_at() has found in each folder.
  [[nodiscard]] const std::map<std::filesystem::path, std::vector<std::filesystem::path>>& folders()
      const;

  /// The bytes of every file that has been opened.
  [[nodiscard]] const std::map<std::filesystem::path, std::string>& texts() const;

  /// The files that have been read by Node::ingredient(), by key: "equipment[2].library".
  [[nodiscard]] std::map<std::string, std::filesystem::path> ingredients() const;

  /// The bytes that an opened file had.
  [[nodiscard]] const std::string& text_of(const std::filesystem::path& file) const;

  /// Has `file` read as `text`, whatever is on the disk. For a process that is to see what another
  /// saw. A folder then holds only the files that have been substituted in it, if there are any.
  void substitute(const std::filesystem::path& file, std::string text);

 private:
  class Shelf;
  std::unique_ptr<Shelf> shelf_;
};

}  // namespace orrery

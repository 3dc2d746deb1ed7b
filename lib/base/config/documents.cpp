#include "orrery/config/documents.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "orrery/config/override.hpp"
#include "orrery/config/read_file.hpp"
#include "orrery/config/tree.hpp"
#include "orrery/config/yaml_parser.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

/// All that came of opening a file.
struct Document {
  std::optional<std::string> unreadable;  ///< The cause.
  std::optional<config::Element> root;
  Mistakes mistakes;
};

/// A pipe has no folder of its own, so the paths in it start from the current one.
std::filesystem::path folder_of(const std::filesystem::path& file) {
  std::error_code unknown;
  const bool is_stream = file == "/dev/stdin" || std::filesystem::is_other(file, unknown);
  return is_stream ? std::filesystem::path() : file.parent_path();
}

bool is_yaml(const std::filesystem::path& file) {
  auto name = file.filename().string();
  std::ranges::transform(name, name.begin(), [](unsigned char byte) { return std::tolower(byte); });
  return !name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml"));
}

Result<std::vector<std::filesystem::path>> list_on_disk(const std::filesystem::path& path) {
  std::error_code error;
  if (!is_directory(path, error)) {
    return std::vector{path};
  }
  std::vector<std::filesystem::path> files;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (is_yaml(entry->path())) {
      files.push_back(entry->path());
    }
  }
  if (error || files.empty()) {
    const auto cause = error ? "cannot be read: " + error.message() : "has no .yaml or .yml file";
    return failure(fmt::format("the folder {} {}", quoted(path.string()), cause));
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

/// Keeps each document for as long as nodes may point into it.
class Documents::Shelf {
 public:
  const Document& get(const std::filesystem::path& file, std::span<const std::string> overrides) {
    Key key{file, {overrides.begin(), overrides.end()}};
    if (const auto found = documents_.find(key); found != documents_.end()) {
      return found->second;
    }
    auto document = overrides.empty() ? load(file) : get(file, {});
    for (const auto& assignment : overrides) {
      if (document.root) {
        document.root = apply_override(*document.root, assignment, tree_, document.mistakes);
      }
    }
    return documents_.emplace(std::move(key), std::move(document)).first->second;
  }

  [[nodiscard]] const config::Tree& tree() const { return tree_; }

  std::map<std::filesystem::path, std::string> texts;
  std::set<std::filesystem::path> substituted;
  std::map<std::filesystem::path, std::vector<std::filesystem::path>> folders;

 private:
  using Key = std::pair<std::filesystem::path, std::vector<std::string>>;

  Document load(const std::filesystem::path& file) {
    if (!texts.contains(file)) {
      auto bytes = config::read_file(file);
      if (!bytes) {
        return {.unreadable = bytes.error().message};
      }
      texts[file] = std::move(*bytes);
    }
    const auto& source = tree_.add({file.string(), folder_of(file)});
    Document document;
    document.root = parse_yaml(texts[file], source, tree_, document.mistakes);
    if (document.root && !document.root->has_value()) {
      document.mistakes.add(source.place({1, 1}), "the file is empty, or holds only comments");
      document.root.reset();
    }
    return document;
  }

  config::Tree tree_;
  std::map<Key, Document> documents_;
};

Documents::Documents() : shelf_(std::make_unique<Shelf>()) {}
Documents::Documents(Documents&& other) noexcept = default;
Documents& Documents::operator=(Documents&& other) noexcept = default;
Documents::~Documents() = default;

std::optional<Node> Documents::open(const std::filesystem::path& file, Mistakes& mistakes,
                                    std::span<const std::string> overrides) {
  const auto& document = shelf_->get(file, overrides);
  if (document.unreadable) {
    mistakes.add({file.string()}, "cannot be read: " + *document.unreadable);
  }
  mistakes.add(document.mistakes);
  return document.root ? std::optional(Node(*document.root, mistakes, "")) : std::nullopt;
}

std::optional<Node> Documents::open(const std::filesystem::path& file, const Node& reference) {
  if (const auto& cause = shelf_->get(file, {}).unreadable) {
    const bool is_of_windows = file.native().find('\\') != std::string::npos;
    reference.reject(fmt::format("{} cannot be read: {}{}", quoted(file.string()), *cause,
                                 is_of_windows ? "; separate folders with /, not \\" : ""));
    return std::nullopt;
  }
  return open(file, *reference.mistakes_);
}

Result<std::vector<std::filesystem::path>> Documents::files_at(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> files;
  for (const auto& file : shelf_->substituted) {
    if (file == path || (is_yaml(file) && file == path / file.filename())) {
      files.push_back(file);
    }
  }
  auto found = files.empty() ? list_on_disk(path) : files;
  if (found && found->front() != path) {
    shelf_->folders.try_emplace(path, *found);
  }
  return found;
}

const std::map<std::filesystem::path, std::vector<std::filesystem::path>>& Documents::folders()
    const {
  return shelf_->folders;
}

const std::map<std::filesystem::path, std::string>& Documents::texts() const {
  return shelf_->texts;
}

std::map<std::string, std::filesystem::path> Documents::ingredients() const {
  std::map<std::string, std::filesystem::path> files;
  for (const auto& source : shelf_->tree().sources()) {
    files.insert(source.ingredients.begin(), source.ingredients.end());
  }
  return files;
}

const std::string& Documents::text_of(const std::filesystem::path& file) const {
  return shelf_->texts.at(file);
}

void Documents::substitute(const std::filesystem::path& file, std::string text) {
  shelf_->texts[file] = std::move(text);
  shelf_->substituted.insert(file);
}

}  // namespace orrery

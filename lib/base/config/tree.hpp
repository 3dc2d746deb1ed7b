#pragma once

#include <cstdint>
#include <filesystem>
#include <forward_list>
#include <map>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>

#include "orrery/config/mistakes.hpp"

namespace orrery::config {

/// Counted from 1.
struct Position {
  int line = 0;
  int column = 0;
};

/// A file, or one `--set` override.
struct Source {
  std::string name;
  std::filesystem::path folder;  ///< What the paths in it are relative to.
  bool has_lines = true;
  /// What Node::ingredient() has found in it, by key.
  mutable std::map<std::string, std::filesystem::path> ingredients{};

  [[nodiscard]] Place place(Position position = {}) const {
    return has_lines ? Place{name, position.line, position.column} : Place{name};
  }
};

enum class Kind : std::uint8_t {
  blank,  ///< Nothing was written.
  null,   ///< `null` or `~` was written.
  scalar,
  list,
  mapping,
};

/// One node of a parsed file. Its content never changes, so copies share it: an alias is a copy.
struct Element {
  const Source* source = nullptr;
  Position position;
  Kind kind = Kind::blank;
  std::uint32_t size = 0;
  const void* content = nullptr;  ///< `size` characters or children, in a Tree.

  [[nodiscard]] Place place() const { return source->place(position); }
  [[nodiscard]] bool has_value() const { return kind != Kind::blank && kind != Kind::null; }

  /// Empty unless this is a scalar.
  [[nodiscard]] std::string_view text() const {
    return {static_cast<const char*>(content), kind == Kind::scalar ? size : 0};
  }

  /// The items of a list, or the keys and values of a mapping in turn. Keys are distinct scalars.
  [[nodiscard]] std::span<const Element> children() const {
    return {static_cast<const Element*>(content), kind == Kind::scalar ? 0 : size};
  }
};

/// Owns what elements point to. Nothing in it moves, or is freed before the whole.
class Tree {
 public:
  const Source& add(Source source) { return sources_.emplace_front(std::move(source)); }
  [[nodiscard]] const std::forward_list<Source>& sources() const { return sources_; }

  Element scalar(const Source& source, Position position, std::string_view text);

  /// `collection` with other children.
  Element filled(Element collection, std::span<const Element> children);

 private:
  template <class T>
  Element with_content(Element element, std::span<const T> content);

  std::forward_list<Source> sources_;
  std::pmr::monotonic_buffer_resource memory_;
};

}  // namespace orrery::config

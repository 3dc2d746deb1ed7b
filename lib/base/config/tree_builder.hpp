#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "orrery/config/tree.hpp"

namespace orrery::config {

/// Ends the parsing of a file. It is thrown because the parser has no other way to stop, and it
/// never leaves parse_yaml().
struct Refusal {
  Position position;
  std::string message;

  static Refusal too_deep(Position position);
  static Refusal too_many_nodes(Position position);
};

/// Puts nodes, given in the order of the file, together as a tree. It resolves aliases and merge
/// keys, reports repeated keys, and throws a Refusal at a limit.
class TreeBuilder {
 public:
  /// The number that the parser gave to an `&anchor`, or 0.
  using Anchor = std::size_t;

  TreeBuilder(Tree& tree, const Source& source, Mistakes& mistakes)
      : tree_(tree), source_(source), mistakes_(mistakes) {}

  void add_scalar(Position position, Anchor anchor, std::string_view text);
  void add_empty(Position position, Anchor anchor, Kind kind);
  void add_alias(Position position, Anchor anchor);
  void open(Position position, Anchor anchor, Kind kind);
  void close();

  /// Blank until a node with a value is complete at the top level.
  [[nodiscard]] const Element& root() const { return root_; }

 private:
  /// A complete element, with what it amounts to once its aliases are expanded.
  struct Subtree {
    Element element;
    std::size_t nodes = 1;
    std::size_t depth = 0;
  };

  struct OpenCollection {
    Subtree subtree;
    Anchor anchor;
    std::vector<Element> children;
  };

  void count(Position position, std::size_t nodes, std::size_t depth);
  void attach(const Subtree& subtree, Anchor anchor);
  void rejoin_decimal_comma(std::vector<Element>& entries);
  std::vector<Element> resolve_keys(std::span<const Element> entries);
  std::span<const Element> mappings_to_merge(const Element& value);

  Tree& tree_;
  const Source& source_;
  Mistakes& mistakes_;
  std::vector<OpenCollection> open_;
  std::unordered_map<Anchor, Subtree> anchored_;
  std::size_t nodes_ = 0;
  Element root_{&source_};
};

}  // namespace orrery::config

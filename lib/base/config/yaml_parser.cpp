#include "orrery/config/yaml_parser.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include <fmt/core.h>

#include "orrery/config/limits.hpp"
#include "orrery/config/yaml_events.hpp"
#include "orrery/core/text.hpp"

namespace orrery::config {
namespace {

constexpr std::string_view merge_key = "<<";

bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

/// Whether the two scalars are digits on either side of one character, which can only be a comma.
bool are_one_number(const Element& whole, const Element& fraction) {
  return !whole.text().empty() && is_digit(whole.text().back()) && !fraction.text().empty() &&
         is_digit(fraction.text().front()) && whole.position.line == fraction.position.line &&
         whole.position.column + std::ssize(whole.text()) + 1 == fraction.position.column;
}

std::string name_of(const yaml_char_t* anchor_or_tag) {
  return anchor_or_tag != nullptr ? reinterpret_cast<const char*>(anchor_or_tag) : "";
}

/// Puts a file's events together as a tree. It resolves aliases and merge keys, reports repeated
/// keys, and throws a Refusal at a limit.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view bytes, const Source& source, Tree& tree, Mistakes& mistakes)
      : events_(bytes), source_(source), tree_(tree), mistakes_(mistakes) {}

  Element read_root() {
    Element root{&source_};
    events_.next();  // The start of the stream.
    while (events_.next().type == YAML_DOCUMENT_START_EVENT) {
      if (const auto node = read_node(events_.next(), 0).element; node.has_value()) {
        if (root.has_value()) {
          throw Refusal{node.position,
                        "a second YAML document starts here; a file may hold only one"};
        }
        root = node;
      }
      events_.next();  // The end of the document.
    }
    return root;
  }

 private:
  /// A complete element, with what it amounts to once its aliases are expanded.
  struct Subtree {
    Element element;
    std::size_t nodes = 1;
    std::size_t depth = 0;
  };

  /// `level` counts the collections around it.
  Subtree read_node(const yaml_event_t& event, std::size_t level) {
    const auto position = position_of(event.start_mark);
    const auto& data = event.data;
    switch (event.type) {
      case YAML_ALIAS_EVENT:
        return counted(named_by_alias(name_of(data.alias.anchor), position), position, level);
      case YAML_SCALAR_EVENT:
        return labelled(data.scalar, position,
                        [&] { return counted({scalar_of(event)}, position, level); });
      case YAML_SEQUENCE_START_EVENT:
        return labelled(data.sequence_start, position,
                        [&] { return read_collection(Kind::list, position, level); });
      default:
        return labelled(data.mapping_start, position,
                        [&] { return read_collection(Kind::mapping, position, level); });
    }
  }

  /// Reads a node that may have a tag and an anchor.
  template <class Labels, class Read>
  Subtree labelled(const Labels& labels, Position position, const Read& read) {
    // A key decides how its value is read, so YAML's own tags are harmless. Others promise more.
    if (const auto tag = name_of(labels.tag);
        tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      throw Refusal{position, "the tag " + quoted(tag) +
                                  " is not supported; put text that starts with ! in quotes"};
    }
    if (labels.anchor == nullptr) {
      return read();
    }
    auto& anchored = anchored_[name_of(labels.anchor)];
    anchored.reset();
    const auto subtree = read();
    anchored = anchored.value_or(subtree);  // A node inside it may have taken the name over.
    return subtree;
  }

  Subtree named_by_alias(const std::string& name, Position position) const {
    const auto found = anchored_.find(name);
    if (found == anchored_.end()) {
      throw Refusal{position,
                    "this alias names no anchor above it; put text that starts with * in quotes"};
    }
    const auto& anchored = found->second;
    if (!anchored) {
      throw Refusal{position, "this alias refers to itself: it is inside the node that it names"};
    }
    return *anchored;
  }

  Subtree counted(const Subtree& subtree, Position position, std::size_t level) {
    if (level + subtree.depth > max_depth) {
      throw Refusal{position,
                    fmt::format("nesting is deeper than the limit of {} levels", max_depth)};
    }
    nodes_ += subtree.nodes;
    if (nodes_ > max_nodes) {
      throw Refusal{position,
                    fmt::format("with its aliases expanded, the file passes the limit of {} nodes",
                                max_nodes)};
    }
    return subtree;
  }

  Element scalar_of(const yaml_event_t& event) {
    const auto position = position_of(event.start_mark);
    const auto text = text_of(event);
    const bool is_bare =
        event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && event.data.scalar.tag == nullptr;
    if (is_bare &&
        (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL")) {
      return {&source_, position, text.empty() ? Kind::blank : Kind::null};
    }
    return tree_.scalar(source_, position, text);
  }

  Subtree read_collection(Kind kind, Position position, std::size_t level) {
    auto whole = counted({.element = {&source_, position, kind}, .depth = 1}, position, level);
    const auto end = kind == Kind::list ? YAML_SEQUENCE_END_EVENT : YAML_MAPPING_END_EVENT;
    std::vector<Element> children;
    for (const auto* event = &events_.next(); event->type != end; event = &events_.next()) {
      const auto child = read_node(*event, level + 1);
      whole.nodes += child.nodes;
      whole.depth = std::max(whole.depth, child.depth + 1);
      children.push_back(child.element);
      if (kind == Kind::mapping && children.size() % 2 == 0 && child.element.kind == Kind::blank) {
        children.back().position = children[children.size() - 2].position;
        rejoin_decimal_comma(children);
      }
    }
    if (kind == Kind::mapping) {
      children = resolve_keys(children);
    }
    whole.element = tree_.filled(whole.element, children);
    return whole;
  }

  /// To YAML, `{dt: 0,1}` is `dt: 0` and a key `1` without a value. Joined again, it gets the same
  /// message as in block style, and none about a step of 0.
  void rejoin_decimal_comma(std::vector<Element>& entries) {
    if (entries.size() < 4) {
      return;
    }
    auto& whole = entries[entries.size() - 3];
    const auto& fraction = entries[entries.size() - 2];
    if (are_one_number(whole, fraction)) {
      whole = tree_.scalar(source_, whole.position,
                           fmt::format("{},{}", whole.text(), fraction.text()));
      entries.resize(entries.size() - 2);
    }
  }

  /// A mapping's own entries without the repeats, then those merged in that it does not have.
  std::vector<Element> resolve_keys(std::span<const Element> entries) {
    std::vector<Element> resolved;
    std::unordered_map<std::string_view, Position> seen;
    std::span<const Element> merged;
    for (std::size_t i = 0; i < entries.size(); i += 2) {
      const auto& key = entries[i];
      if (key.kind == Kind::blank) {
        mistakes_.add(key.place(), "a key is missing here");
      } else if (key.kind != Kind::scalar) {
        mistakes_.add(key.place(),
                      "a key must be text; if this is meant as text, put it in quotes");
      } else if (const auto [first, is_new] = seen.try_emplace(key.text(), key.position); !is_new) {
        mistakes_.add(key.place(), fmt::format("repeated key {}; the first is on line {}",
                                               quoted(key.text()), first->second.line));
      } else if (key.text() == merge_key) {
        merged = mappings_to_merge(entries[i + 1]);
      } else {
        resolved.insert(resolved.end(), {key, entries[i + 1]});
      }
    }
    for (const auto& mapping : merged) {
      const auto offered = mapping.children();
      for (std::size_t i = 0; i < offered.size(); i += 2) {
        if (seen.try_emplace(offered[i].text()).second) {
          resolved.insert(resolved.end(), {offered[i], offered[i + 1]});
        }
      }
    }
    return resolved;
  }

  std::span<const Element> mappings_to_merge(const Element& value) {
    const auto mappings = value.kind == Kind::list ? value.children() : std::span(&value, 1);
    if (std::ranges::count(mappings, Kind::mapping, &Element::kind) != std::ssize(mappings)) {
      mistakes_.add(value.place(), "the merge key << takes a mapping or a list of mappings");
      return {};
    }
    return mappings;
  }

  YamlEvents events_;
  const Source& source_;
  Tree& tree_;
  Mistakes& mistakes_;
  std::unordered_map<std::string, std::optional<Subtree>> anchored_;  ///< Nothing while it is open.
  std::size_t nodes_ = 0;
};

}  // namespace

std::optional<Element> parse_yaml(std::string_view bytes, const Source& source, Tree& tree,
                                  Mistakes& mistakes) {
  try {
    // What is found before a syntax error may be only its echo, so it is held back.
    Mistakes found;
    const auto root = TreeBuilder(bytes, source, tree, found).read_root();
    mistakes.add(found);
    return root;
  } catch (const Refusal& refusal) {
    mistakes.add(source.place(refusal.position), refusal.message);
    return std::nullopt;
  }
}

}  // namespace orrery::config

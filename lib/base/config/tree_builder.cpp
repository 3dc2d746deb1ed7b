#include "orrery/config/tree_builder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/config/limits.hpp"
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

}  // namespace

Refusal Refusal::too_deep(Position position) {
  return {position, fmt::format("nesting is deeper than the limit of {} levels", max_depth)};
}

Refusal Refusal::too_many_nodes(Position position) {
  return {position, fmt::format("with its aliases expanded, the file passes the limit of {} nodes",
                                max_nodes)};
}

void TreeBuilder::add_scalar(Position position, Anchor anchor, std::string_view text) {
  if (!is_utf8(text)) {
    throw Refusal{position, quoted(text) + " is not valid UTF-8; save the file as UTF-8"};
  }
  count(position, 1, 0);
  attach({tree_.scalar(source_, position, text)}, anchor);
}

void TreeBuilder::add_empty(Position position, Anchor anchor, Kind kind) {
  count(position, 1, 0);
  attach({{&source_, position, kind}}, anchor);
}

void TreeBuilder::add_alias(Position position, Anchor anchor) {
  const auto found = anchored_.find(anchor);
  if (found == anchored_.end()) {
    throw Refusal{position, "this alias refers to itself: it is inside the node that it names"};
  }
  count(position, found->second.nodes, found->second.depth);
  attach(found->second, 0);
}

void TreeBuilder::open(Position position, Anchor anchor, Kind kind) {
  count(position, 1, 1);
  open_.push_back(
      {.subtree = {.element = {&source_, position, kind}, .depth = 1}, .anchor = anchor});
}

void TreeBuilder::close() {
  auto [subtree, anchor, children] = std::move(open_.back());
  open_.pop_back();
  if (subtree.element.kind == Kind::mapping) {
    children = resolve_keys(children);
  }
  subtree.element = tree_.filled(subtree.element, children);
  attach(subtree, anchor);
}

void TreeBuilder::count(Position position, std::size_t nodes, std::size_t depth) {
  if (open_.size() + depth > max_depth) {
    throw Refusal::too_deep(position);
  }
  nodes_ += nodes;
  if (nodes_ > max_nodes) {
    throw Refusal::too_many_nodes(position);
  }
}

void TreeBuilder::attach(const Subtree& subtree, Anchor anchor) {
  if (anchor != 0) {
    anchored_[anchor] = subtree;
  }
  if (open_.empty()) {
    root_ = subtree.element.has_value() ? subtree.element : root_;
    return;
  }
  auto& parent = open_.back().subtree;
  auto& children = open_.back().children;
  parent.nodes += subtree.nodes;
  parent.depth = std::max(parent.depth, subtree.depth + 1);
  children.push_back(subtree.element);

  const bool ends_entry = parent.element.kind == Kind::mapping && children.size() % 2 == 0;
  if (ends_entry && subtree.element.kind == Kind::blank) {
    // The parser places a missing value at whatever follows, which may be many lines on.
    children.back().position = children[children.size() - 2].position;
    rejoin_decimal_comma(children);
  }
}

/// To YAML, `{dt: 0,1}` is `dt: 0` and a key `1` without a value. Joined again, it gets the same
/// message as in block style, and none about a step of 0.
void TreeBuilder::rejoin_decimal_comma(std::vector<Element>& entries) {
  if (entries.size() < 4) {
    return;
  }
  auto& whole = entries[entries.size() - 3];
  const auto& fraction = entries[entries.size() - 2];
  if (are_one_number(whole, fraction)) {
    whole =
        tree_.scalar(source_, whole.position, fmt::format("{},{}", whole.text(), fraction.text()));
    entries.resize(entries.size() - 2);
  }
}

/// A mapping's own entries without the repeats, then those merged in that it does not have.
std::vector<Element> TreeBuilder::resolve_keys(std::span<const Element> entries) {
  std::vector<Element> resolved;
  std::unordered_map<std::string_view, Position> seen;
  std::span<const Element> merged;
  for (std::size_t i = 0; i < entries.size(); i += 2) {
    const auto& key = entries[i];
    if (key.kind == Kind::blank) {
      mistakes_.add(key.place(), "a key is missing here, or there is a comma too many");
    } else if (key.kind != Kind::scalar) {
      mistakes_.add(key.place(), "a key must be text; if this is meant as text, put it in quotes");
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

std::span<const Element> TreeBuilder::mappings_to_merge(const Element& value) {
  const auto mappings = value.kind == Kind::list ? value.children() : std::span(&value, 1);
  if (std::ranges::count(mappings, Kind::mapping, &Element::kind) != std::ssize(mappings)) {
    mistakes_.add(value.place(), "the merge key << takes a mapping or a list of mappings");
    return {};
  }
  return mappings;
}

}  // namespace orrery::config

#include "orrery/config/override.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "orrery/config/limits.hpp"
#include "orrery/config/yaml_parser.hpp"
#include "orrery/core/text.hpp"

namespace orrery::config {
namespace {

/// The first part of a key, and what follows it.
struct Step {
  std::string_view name;
  std::string_view rest;  ///< Empty, or starting with `.` or `[`.
  bool bracketed = false;
};

bool is_boundary(std::string_view rest) {
  return rest.empty() || rest.starts_with('.') || rest.starts_with('[');
}

/// `key` starts with `.` or `[`. Of the `names` that exist, the longest that fits is taken whole,
/// dots and all.
Result<Step> first_step(std::string_view key, std::span<const std::string_view> names) {
  const bool bracketed = key.starts_with('[');
  key.remove_prefix(1);
  if (bracketed) {
    const auto end = key.find(']');
    if (end == std::string_view::npos || end == 0 || !is_boundary(key.substr(end + 1))) {
      return failure("the brackets in the key are malformed; write them as in equipment[0].period");
    }
    return Step{key.substr(0, end), key.substr(end + 1), bracketed};
  }
  auto length = std::min(key.find_first_of(".["), key.size());
  for (const auto name : names) {
    if (name.size() > length && key.starts_with(name) && is_boundary(key.substr(name.size()))) {
      length = name.size();
    }
  }
  if (length == 0) {
    return failure("a part of the key is empty");
  }
  return Step{key.substr(0, length), key.substr(length)};
}

std::optional<std::size_t> as_index(std::string_view text) {
  std::size_t index = 0;
  const auto* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, index);
  return end == last && error == std::errc{} ? std::optional(index) : std::nullopt;
}

std::string_view id_of(const Element& item) {
  const auto entries = item.children();
  for (std::size_t i = 0; item.kind == Kind::mapping && i < entries.size(); i += 2) {
    if (entries[i].text() == "id") {
      return entries[i + 1].text();
    }
  }
  return {};
}

/// What each entry of a mapping, or each item of a list, can be called in a key.
std::vector<std::string_view> names_in(const Element& collection) {
  const bool is_list = collection.kind == Kind::list;
  const auto children = collection.children();
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < children.size(); i += is_list ? 1 : 2) {
    names.push_back(is_list ? id_of(children[i]) : children[i].text());
  }
  return names;
}

class Override {
 public:
  Override(Tree& tree, std::string_view key, const Element& value)
      : tree_(tree), key_((key.starts_with('[') ? "" : ".") + std::string(key)), value_(value) {}

  Result<Element> apply_to(const Element& root) { return changed(root, key_, 0); }

 private:
  /// `element`, with the value put where `rest` leads from it.
  Result<Element> changed(Element element, std::string_view rest, std::size_t depth) {
    if (rest.empty()) {
      return value_;
    }
    if (depth == max_depth) {
      return failure(fmt::format("the key is deeper than the limit of {} levels", max_depth));
    }
    if (element.kind == Kind::scalar) {
      return failure(path_before(rest) + " is a single value, with nothing inside it to set");
    }
    const auto names = names_in(element);
    const auto step = first_step(rest, names);
    if (!step) {
      return failure(step.error());
    }
    if (!element.has_value()) {
      const bool is_list = step->bracketed && as_index(step->name);
      element = {.source = value_.source, .kind = is_list ? Kind::list : Kind::mapping};
    }
    std::vector<Element> children(element.children().begin(), element.children().end());
    const auto child = element.kind == Kind::list ? item(children, names, *step, path_before(rest))
                                                  : entry(children, names, *step);
    return child.and_then([&](Element* old) { return changed(*old, step->rest, depth + 1); })
        .map([&](const Element& replacement) {
          **child = replacement;
          return tree_.filled(element, children);
        });
  }

  /// The value that `step` names, which is added if it is not there.
  Result<Element*> entry(std::vector<Element>& entries, std::span<const std::string_view> keys,
                         const Step& step) {
    const std::size_t index = std::ranges::find(keys, step.name) - keys.begin();
    if (index == keys.size()) {
      entries.insert(entries.end(), {tree_.scalar(*value_.source, {}, step.name), Element{}});
    }
    return &entries[2 * index + 1];
  }

  /// The item that `step` names. The index after the last adds one.
  static Result<Element*> item(std::vector<Element>& items, std::span<const std::string_view> ids,
                               const Step& step, const std::string& path) {
    const auto index = as_index(step.name);
    const auto named = std::ranges::find(ids, step.name);
    if (named != ids.end() && !(index && step.bracketed)) {
      return &items[named - ids.begin()];
    }
    if (!index) {
      return failure(fmt::format("no item of {} has the id {}{}", path, quoted(step.name),
                                 did_you_mean(step.name, ids)));
    }
    if (*index > items.size()) {
      return failure(fmt::format("{} has no item {}: its length is {}, and the first item is 0",
                                 path, *index, items.size()));
    }
    items.resize(std::max(items.size(), *index + 1));
    return &items[*index];
  }

  [[nodiscard]] std::string path_before(std::string_view rest) const {
    const auto path = std::string_view(key_).substr(0, key_.size() - rest.size());
    return path.empty() ? "the file" : printable(path.substr(path.starts_with('.') ? 1 : 0));
  }

  Tree& tree_;
  std::string key_;  ///< Starts with `.` or `[`, as each later step does.
  Element value_;
};

}  // namespace

Element apply_override(const Element& root, std::string_view assignment, Tree& tree,
                       Mistakes& mistakes) {
  const auto& source = tree.add({.name = "--set " + std::string(assignment), .has_lines = false});
  const auto equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    mistakes.add(source.place(), "expected KEY=VALUE, as in simulation.dt=0.1");
    return root;
  }
  const auto value = parse_yaml(assignment.substr(equals + 1), source, tree, mistakes);
  if (!value) {
    return root;
  }
  const auto changed = Override(tree, trimmed(assignment.substr(0, equals)), *value).apply_to(root);
  if (!changed) {
    mistakes.add(source.place(), changed.error().message);
  }
  return changed.value_or(root);
}

}  // namespace orrery::config

#include "orrery/xtce/names.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/mission/database.hpp"

namespace orrery::xtce {
namespace {

std::string_view last_step(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

/// Nothing if it leads out of the root.
std::optional<std::string> followed(std::string path, std::string_view reference) {
  while (!reference.empty()) {
    const auto step = reference.substr(0, reference.find('/'));
    reference.remove_prefix(std::min(step.size() + 1, reference.size()));
    if (step == "..") {
      if (path.empty()) {
        return std::nullopt;
      }
      path.resize(path.rfind('/'));
    } else if (!step.empty() && step != ".") {
      path.append("/").append(step);
    }
  }
  return path;
}

}  // namespace

std::string system_of(Element element) {
  std::string path;
  for (auto outer = element.parent(); outer; outer = outer.parent()) {
    if (outer.tag() == "SpaceSystem") {
      path.insert(0, trimmed(outer.word("name"))).insert(0, "/");
    }
  }
  return path;
}

std::string path_of(Element definition) {
  const auto name = definition.name();
  if (name.find('/') != std::string_view::npos) {
    definition.fail(fmt::format("the name {} has a slash, which a name may not", quoted(name)));
  }
  auto path = system_of(definition).append("/").append(name);
  if (path.size() > Element::max_name) {
    definition.fail(
        fmt::format("a name with its space systems has at most {} bytes", Element::max_name));
  }
  return path;
}

bool Names::add(const std::string& path, Element definition, std::size_t index) {
  const auto [found, is_new] = named_.try_emplace(path, Named{definition, index});
  if (!is_new && !definition.reads_as(found->second.definition)) {
    found->second.rival = definition;
    check(path, found->second);
  }
  return is_new;
}

const Names::Named* Names::at(const std::string& path) const {
  const auto found = named_.find(path);
  if (found == named_.end()) {
    return nullptr;
  }
  check(path, found->second);
  return &found->second;
}

void Names::check(std::string_view path, const Named& named) const {
  if (named.rival) {
    named.rival.fail(fmt::format("line {} has another {} {}; rename one of the two",
                                 named.definition.place().line, kind_, quoted(last_step(path))));
  }
}

const Names::Named* Names::find(Element from, const char* attribute) const {
  const auto reference = from.name(attribute);
  const auto slashes =
      std::min<std::size_t>(std::ranges::count(reference, '/'), mission::Database::max_depth);
  auto system = reference.starts_with('/') ? "" : system_of(from);
  while (auto path = followed(system, reference)) {
    for (std::size_t members = 0; members <= slashes; ++members) {
      if (const auto* named = at(*path)) {
        return named;
      }
      const auto slash = path->rfind('/');
      if (slash == std::string::npos) {
        break;
      }
      (*path)[slash] = '.';
    }
    if (system.empty() || reference.starts_with('.')) {
      break;
    }
    system.resize(system.rfind('/'));
  }
  return nullptr;
}

const Names::Named& Names::get(Element from, const char* attribute) const {
  if (const auto* named = find(from, attribute)) {
    return *named;
  }
  const auto reference = from.name(attribute);
  constexpr std::size_t max_hints = 20;
  if (hints_.size() < max_hints && !hints_.contains(reference)) {
    auto& hint = hints_[reference];
    Suggestion suggestion(last_step(reference));
    for (const auto& [path, named] : named_) {
      if (last_step(path) == last_step(reference)) {
        hint = fmt::format("; did you mean {}?", quoted(path));
      }
      suggestion.consider(last_step(path));
    }
    hint = hint.empty() ? suggestion.hint() : hint;
  }
  from.fail(fmt::format("there is no {} {}{}", kind_, quoted(reference),
                        hints_.contains(reference) ? hints_[reference] : ""));
}

}  // namespace orrery::xtce

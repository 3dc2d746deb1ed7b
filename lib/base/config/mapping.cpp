#include <algorithm>

#include <fmt/format.h>

#include "orrery/config/lookalike.hpp"
#include "orrery/config/node.hpp"
#include "orrery/config/tree.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

/// Up to this many entries, a search is faster than building an index.
constexpr std::size_t small_mapping = 32;

/// Without repeats, and cut if there are too many to read.
std::string list_of(std::span<const std::string> keys) {
  constexpr std::size_t most = 40;
  std::vector<std::string_view> listed;
  for (const auto& key : keys) {
    if (listed.size() == most) {
      listed.emplace_back("...");
      break;
    }
    if (std::ranges::find(listed, key) == listed.end()) {
      listed.emplace_back(key);
    }
  }
  return printable(fmt::to_string(fmt::join(listed, ", ")));
}

}  // namespace

Mapping::Mapping(Node node) : node_(std::move(node)), taken_(size()) {
  if (node_.is_scalar() || node_.is_list()) {
    node_.reject_as_not("a mapping of keys to values");
  }
  if (size() > small_mapping) {
    for (std::size_t entry = 0; entry < size(); ++entry) {
      index_.emplace(key_at(entry).text(), entry);
    }
  }
}

Mapping::~Mapping() {
  for (std::size_t entry = 0; entry < size() && !node_.mistakes_->full(); ++entry) {
    if (!taken_[entry] && !is_extension(key_at(entry).text())) {
      report_unknown(entry);
    }
  }
  for (const auto& key : missing_) {
    node_.mistakes_->add(node_.place(), fmt::format("missing key {}{}", quoted(key), in_path()));
  }
}

const Node& Mapping::node() const {
  return node_;
}

Node Mapping::optional(std::string_view key) {
  asked_.emplace_back(key);
  if (const auto entry = find(key)) {
    return take(*entry);
  }
  const bool excused =
      node_.presence_ == Node::Presence::excused || node_.is_scalar() || node_.is_list();
  return {*node_.element_, *node_.mistakes_, path_to(key),
          excused ? Node::Presence::excused : Node::Presence::absent};
}

Node Mapping::required(std::string_view key) {
  auto value = optional(key);
  if (value.presence_ == Node::Presence::absent) {
    missing_.emplace_back(key);
    value.presence_ = Node::Presence::excused;
  }
  return value;
}

std::vector<std::pair<std::string, Node>> Mapping::entries() {
  std::vector<std::pair<std::string, Node>> all;
  all.reserve(size());
  for (std::size_t entry = 0; entry < size(); ++entry) {
    const auto key = key_at(entry).text();
    // Where any name is valid, this one would silently be another than was meant.
    if (config::has_unseen_characters(key)) {
      const auto hint = config::lookalike_hint(key);
      taken_[entry] = true;
      node_.mistakes_->add(
          key_at(entry).place(),
          fmt::format("the key {}{} is not what it seems{}", quoted(key), in_path(),
                      hint.empty() ? "; it begins or ends with a space" : hint));
    } else if (!is_extension(key)) {
      all.emplace_back(key, take(entry));
    }
  }
  return all;
}

void Mapping::ignore_rest() {
  ignores_rest_ = true;
}

std::size_t Mapping::size() const {
  return node_.is_mapping() ? node_.element_->size / 2 : 0;
}

const config::Element& Mapping::key_at(std::size_t entry) const {
  return node_.element_->children()[2 * entry];
}

/// Top-level `x-` keys are the user's own, as a home for anchors.
bool Mapping::is_extension(std::string_view key) const {
  return node_.path().empty() && key.starts_with("x-");
}

std::optional<std::size_t> Mapping::find(std::string_view key) const {
  if (!index_.empty()) {
    const auto found = index_.find(key);
    return found == index_.end() ? std::nullopt : std::optional(found->second);
  }
  for (std::size_t entry = 0; entry < size(); ++entry) {
    if (key_at(entry).text() == key) {
      return entry;
    }
  }
  return std::nullopt;
}

std::string Mapping::path_to(std::string_view key) const {
  return node_.path() + (node_.path().empty() ? "" : ".") + printable(fitted(key, 200));
}

std::string Mapping::in_path() const {
  return node_.path().empty() ? "" : " in " + node_.path();
}

Node Mapping::take(std::size_t entry) {
  taken_[entry] = true;
  const auto& value = node_.element_->children()[2 * entry + 1];
  return {value, *node_.mistakes_, path_to(key_at(entry).text())};
}

void Mapping::report_unknown(std::size_t entry) {
  const auto key = key_at(entry).text();
  const bool lacks_space = config::lacks_space_after_colon(key);
  Suggestion suggestion(lacks_space ? key.substr(0, key.find(':')) : key);
  for (const auto& known : asked_) {
    suggestion.consider(known);
  }
  const bool explains_missing_key = std::erase(missing_, suggestion.best()) > 0;
  if (ignores_rest_ && !explains_missing_key) {
    return;
  }
  auto hint = lacks_space ? fmt::format("; {}", config::space_hint) : suggestion.hint();
  if (key.starts_with("\u00a0")) {
    hint = "; it is indented with no-break spaces, and YAML allows only plain ones";
  } else if (auto lookalike = config::lookalike_hint(key); !lookalike.empty()) {
    hint = std::move(lookalike);
  } else if (hint.empty()) {
    hint = asked_.empty() ? "; it takes no keys" : "; the valid keys are " + list_of(asked_);
  }
  node_.mistakes_->add(key_at(entry).place(),
                       fmt::format("unknown key {}{}{}", quoted(key), in_path(), hint));
}

}  // namespace orrery

#include "orrery/core/labels.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "orrery/core/text.hpp"

namespace orrery {

Labels::Labels(const std::map<std::int64_t, std::string>& texts) {
  for (const auto& [value, text] : texts) {
    labels_.push_back({value, value, text});
  }
}

Result<> Labels::add(Label label) {
  if (label.low > label.high) {
    return failure("the range of the label " + quoted(label.text) + " is empty");
  }
  const auto next = std::ranges::lower_bound(labels_, label.low, {}, &Label::high);
  if (next != labels_.end() && next->low <= label.high) {
    return failure(std::to_string(std::max(label.low, next->low)) + " has the label " +
                   quoted(next->text) + " already");
  }
  labels_.insert(next, std::move(label));
  return {};
}

const std::string* Labels::text_of(std::int64_t value) const noexcept {
  const auto found = std::ranges::lower_bound(labels_, value, {}, &Label::high);
  return found != labels_.end() && found->low <= value ? &found->text : nullptr;
}

std::optional<std::int64_t> Labels::value_of(std::string_view text) const noexcept {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const Label* alike = nullptr;
  bool is_ambiguous = false;
  for (const auto& label : labels_) {
    if (label.text == text) {
      return label.low;
    }
    if (std::ranges::equal(label.text, text, {}, lower, lower)) {
      alike = alike != nullptr ? alike : &label;
      is_ambiguous = is_ambiguous || alike->text != label.text;
    }
  }
  return alike != nullptr && !is_ambiguous ? std::optional(alike->low) : std::nullopt;
}

Result<std::int64_t> Labels::parse(std::string_view text) const {
  if (const auto value = value_of(trimmed(text))) {
    return *value;
  }
  auto number = parse_integer(text);
  if (number || empty()) {
    return number;
  }
  return failure("expected a whole number or a label " + instead_of(text));
}

std::string Labels::instead_of(std::string_view text) const {
  constexpr std::size_t most_listed = 24;
  Suggestion suggestion(text);
  std::set<std::string_view> seen;
  std::string list;
  for (const auto& label : labels_) {
    suggestion.consider(label.text);
    if (seen.insert(label.text).second && seen.size() <= most_listed) {
      list += (list.empty() ? "" : ", ") + printable(label.text);
    }
  }
  if (seen.size() > most_listed) {
    list += " and " + std::to_string(seen.size() - most_listed) + " more";
  }
  return '(' + list + "), not " + quoted(text) + suggestion.hint();
}

}  // namespace orrery

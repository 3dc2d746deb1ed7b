#include "orrery/core/labels.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {

Result<> Labels::add(Label label) {
  if (label.low > label.high) {
    return failure(fmt::format("the range of the label {} is empty", quoted(label.text)));
  }
  const auto next = std::ranges::lower_bound(labels_, label.low, {}, &Label::high);
  if (next != labels_.end() && next->low <= label.high) {
    return failure(fmt::format("{} has the label {} already", std::max(label.low, next->low),
                               quoted(next->text)));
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
  std::vector<std::string> texts;
  for (const auto& label : labels_) {
    if (texts.empty() || texts.back() != label.text) {
      texts.push_back(label.text);
    }
  }
  return failure(fmt::format("expected a whole number or a label ({}), not {}{}", some_of(texts),
                             quoted(text), did_you_mean(text, texts)));
}

}  // namespace orrery

#include "orrery/data/labelled_value.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {

const std::string* label_of(const Value& value, const Labels& labels) noexcept {
  const auto whole = labels.empty() ? std::nullopt : convert(value, ValueType::integer);
  return whole ? labels.text_of(*std::get_if<std::int64_t>(&*whole)) : nullptr;
}

const std::string* find_label(std::string_view text, const Labels& labels) {
  const auto value = labels.value_of(trimmed(text));
  const bool is_number = value && (parse_integer(text) || parse_real(text));
  return value && !is_number ? labels.text_of(*value) : nullptr;
}

Result<Value> parse_value(ValueType type, std::string_view text, const Labels& labels) {
  if (labels.empty() || type == ValueType::text) {
    return parse_value(type, text);
  }
  if (const auto* label = find_label(text, labels)) {
    const auto number = *labels.value_of(*label);
    if (const auto value = convert(number, type)) {
      return *value;
    }
    return failure(fmt::format("the label {} stands for {}, which is no {}", quoted(*label), number,
                               name_of(type)));
  }
  auto value = parse_value(type, text);
  if (value || parse_real(text)) {
    return value;
  }
  return failure(fmt::format("expected a number or a label {}", labels.instead_of(text)));
}

Result<Value> parse_start_value(ValueType type, std::string_view text, const std::string& port,
                                const LabelSource& source) {
  auto value = parse_value(type, text);
  const auto* labels = !value && source ? source(port) : nullptr;
  return labels != nullptr ? parse_value(type, text, *labels) : value;
}

std::string labelled(std::string_view label, std::string_view number) {
  return fmt::format("{} ({})", printable(label), number);
}

std::string format_value(const Value& value, const Labels& labels) {
  const auto* label = label_of(value, labels);
  return label != nullptr ? labelled(*label, format_value(value)) : format_value(value);
}

}  // namespace orrery

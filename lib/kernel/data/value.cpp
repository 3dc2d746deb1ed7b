#include "orrery/data/value.hpp"

#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {

Value zero_of(ValueType type) noexcept {
  static constexpr std::array<Word, width_of(ValueType::text)> zeros{};
  return decode(type, zeros.data());
}

Result<Value> parse_value(ValueType type, std::string_view text) {
  const auto as_value = [](auto parsed) { return Value(parsed); };
  switch (type) {
    case ValueType::real:
      return parse_real(text).map(as_value);
    case ValueType::integer:
      return parse_integer(text).map(as_value);
    case ValueType::boolean:
      return parse_boolean(text).map(as_value);
    case ValueType::text:
      break;
  }
  if (text.size() > FixedText::capacity) {
    return failure(
        fmt::format("the text has {} bytes; the limit is {}", text.size(), FixedText::capacity));
  }
  return FixedText(text);
}

std::optional<Value> convert(const Value& value, ValueType type) noexcept {
  if (type_of(value) == type) {
    return value;
  }
  const auto number = number_of(value);
  if (number && type == ValueType::real) {
    return *number;
  }
  if (number && type == ValueType::integer && std::abs(*number) < 0x1p53 &&
      *number == std::trunc(*number)) {
    return static_cast<std::int64_t>(*number);
  }
  if (type == ValueType::boolean && (number == 0.0 || number == 1.0)) {
    return number == 1.0;
  }
  return std::nullopt;
}

std::optional<double> number_of(const Value& value) noexcept {
  if (const auto* real = std::get_if<double>(&value)) {
    return *real;
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return static_cast<double>(*integer);
  }
  if (const auto* boolean = std::get_if<bool>(&value)) {
    return *boolean ? 1.0 : 0.0;
  }
  return std::nullopt;
}

std::string format_value(const Value& value) {
  switch (type_of(value)) {
    case ValueType::real:
      return format_real(std::get<double>(value));
    case ValueType::integer:
      return std::to_string(std::get<std::int64_t>(value));
    case ValueType::boolean:
      return std::get<bool>(value) ? "true" : "false";
    case ValueType::text:
      break;
  }
  return quoted(std::get<FixedText>(value).view());
}

Value decode(ValueType type, const Word* words) noexcept {
  switch (type) {
    case ValueType::real:
      return decode<double>(words);
    case ValueType::integer:
      return decode<std::int64_t>(words);
    case ValueType::boolean:
      return decode<bool>(words);
    case ValueType::text:
      break;
  }
  return decode<FixedText>(words);
}

void encode(const Value& value, Word* words) noexcept {
  std::visit([words]<class T>(const T& alternative) { encode<T>(alternative, words); }, value);
}

}  // namespace orrery

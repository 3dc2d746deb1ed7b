#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "orrery/core/fixed_text.hpp"
#include "orrery/core/result.hpp"

namespace orrery {

/// A parameter's value. It never allocates.
using Value = std::variant<double, std::int64_t, bool, FixedText>;

/// In the order of Value's alternatives.
enum class ValueType : std::uint8_t { real, integer, boolean, text };

/// As files and replies spell them.
inline constexpr std::array<std::string_view, 4> value_type_names{"float", "int", "bool", "string"};

template <class T>
concept ValueAlternative = std::same_as<T, double> || std::same_as<T, std::int64_t> ||
    std::same_as<T, bool> || std::same_as<T, FixedText>;

inline ValueType type_of(const Value& value) noexcept {
  return static_cast<ValueType>(value.index());
}

inline std::string_view name_of(ValueType type) noexcept {
  return value_type_names[static_cast<std::size_t>(type)];
}

/// Zero, false or the empty text.
Value zero_of(ValueType type) noexcept;

/// Reads `text` as the type that is expected.
Result<Value> parse_value(ValueType type, std::string_view text);

/// `value` as another type, if that says the same: 2.0 is 2 and true is 1, but 2.5 is no integer.
std::optional<Value> convert(const Value& value, ValueType type) noexcept;

/// Whether every value of one type has a like in the other: bool, then int, then float.
constexpr bool widens(ValueType from, ValueType to) {
  return from == to || (from == ValueType::boolean && to != ValueType::text) ||
         (from == ValueType::integer && to == ValueType::real);
}

/// For comparing with a range. Text has no number.
std::optional<double> number_of(const Value& value) noexcept;

std::string format_value(const Value& value);

/// The stores keep values in flat arrays of words, so that publishing, hashing, saving and sending
/// them are all plain copies. A number takes one word and a text several.
using Word = std::uint64_t;

constexpr std::size_t width_of(ValueType type) noexcept {
  return type == ValueType::text ? sizeof(FixedText) / sizeof(Word) : 1;
}

template <ValueAlternative T>
T decode(const Word* words) noexcept {
  if constexpr (std::same_as<T, bool>) {
    return *words != 0;
  } else if constexpr (std::same_as<T, FixedText>) {
    FixedText text;
    std::memcpy(static_cast<void*>(&text), words, sizeof text);
    return text;
  } else {
    return std::bit_cast<T>(*words);
  }
}

template <ValueAlternative T>
void encode(const T& value, Word* words) noexcept {
  if constexpr (std::same_as<T, bool>) {
    *words = value ? 1 : 0;
  } else if constexpr (std::same_as<T, FixedText>) {
    std::memcpy(words, &value, sizeof value);
  } else {
    *words = std::bit_cast<Word>(value);
  }
}

Value decode(ValueType type, const Word* words) noexcept;
void encode(const Value& value, Word* words) noexcept;

}  // namespace orrery

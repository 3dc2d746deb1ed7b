#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "orrery/data/value.hpp"

namespace orrery {

/// A template, so that a FieldValue can hold its own kind.
template <class T>
struct Named {
  std::string name;
  T value{};
};

/// What a field of a record holds. It has the shapes that JSON has.
struct FieldValue {
  using List = std::vector<FieldValue>;
  using Object = std::vector<Named<FieldValue>>;

  FieldValue() = default;
  FieldValue(bool flag) : content(flag) {}
  FieldValue(std::integral auto number) : content(static_cast<std::int64_t>(number)) {}
  FieldValue(double number) : content(number) {}
  FieldValue(const std::convertible_to<std::string_view> auto& text) : content(std::string(text)) {}
  FieldValue(List list) : content(std::move(list)) {}
  FieldValue(Object object) : content(std::move(object)) {}
  explicit FieldValue(const Value& value);

  /// For a table or a message. Null is empty, a fraction has six digits, and an object is `a =
  /// 1, b = 2`.
  [[nodiscard]] std::string text() const;

  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Object> content;
};

}  // namespace orrery

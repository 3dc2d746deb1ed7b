#include "orrery/sim/stream_value.hpp"

#include <cmath>

#include <fmt/core.h>

namespace orrery {
namespace {

struct AsText {
  std::string operator()(std::monostate /*null*/) const { return {}; }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(double number) const {
    const bool is_whole = std::trunc(number) == number && std::abs(number) < 0x1p53;
    return is_whole ? fmt::format("{:.0f}", number) : fmt::format("{:.6g}", number);
  }
  std::string operator()(auto number) const { return format_value(number); }

  std::string operator()(const FieldValue::List& list) const {
    std::string text;
    for (const auto& item : list) {
      text += (text.empty() ? "" : " ") + item.text();
    }
    return text;
  }

  std::string operator()(const FieldValue::Object& object) const {
    std::string text;
    for (const auto& [name, value] : object) {
      text += (text.empty() ? "" : ", ") + name + " = " + value.text();
    }
    return text;
  }
};

}  // namespace

FieldValue::FieldValue(const Value& value) {
  std::visit(
      [this]<class T>(const T& held) {
        if constexpr (std::same_as<T, FixedText>) {
          content = std::string(held.view());
        } else {
          content = held;
        }
      },
      value);
}

std::string FieldValue::text() const {
  return std::visit(AsText(), content);
}

}  // namespace orrery

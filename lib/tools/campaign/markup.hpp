#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

namespace orrery::campaign {

/// HTML or XML in the making. Only a string literal can be markup; all else is escaped, so nothing
/// that a user wrote can be anything but text.
class Markup {
 public:
  /// A string literal, in which each `{}` stands for an argument.
  struct Pattern {
    consteval Pattern(const char* literal) : text(literal) {}
    std::string_view text;
  };

  Markup() = default;

  template <class... Arguments>
  explicit Markup(Pattern pattern, const Arguments&... arguments) {
    add(pattern, arguments...);
  }

  /// For Orrery's own files.
  static Markup trusted(std::string text);

  /// An argument is text, an integer or other Markup. In an attribute, it needs double quotes.
  template <class... Arguments>
  Markup& add(Pattern pattern, const Arguments&... arguments) {
    return fill(pattern.text, {piece(arguments)...});
  }

  [[nodiscard]] bool empty() const { return text_.empty(); }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  /// What XML cannot hold, a control character or broken UTF-8, is spelt as \xNN.
  static std::string piece(std::string_view text);
  static std::string piece(const Markup& markup) { return markup.text_; }
  static std::string piece(std::integral auto number) { return std::to_string(number); }

  Markup& fill(std::string_view pattern, std::initializer_list<std::string> pieces);

  std::string text_;
};

}  // namespace orrery::campaign

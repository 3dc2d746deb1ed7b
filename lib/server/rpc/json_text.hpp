#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "orrery/rpc/json.hpp"

namespace orrery {

/// Appends a JSON string. Bytes that are not UTF-8 become U+FFFD.
void dump_string(std::string& text, std::string_view string);

/// A JSON value as one line of text. An object can be written member by member, which takes a
/// fraction of the time that building, dumping and freeing a tree does.
class JsonText {
 public:
  /// An object without members.
  JsonText();
  JsonText(const Json& json) : text_(dump(json)) {}  // NOLINT(google-explicit-constructor)

  /// For an object that does not have that key. A time is written as by time_json(), and so is a
  /// duration.
  template <class T>
  JsonText& add(std::string_view key, const T& value) {
    begin_member(key);
    write(value);
    text_ += '}';
    return *this;
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Json tree() const { return Json::parse(text_); }

 private:
  void begin_member(std::string_view key);

  template <class T>
  void write(const std::optional<T>& value) {
    value ? write(*value) : write(nullptr);
  }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_same_v<T, Json>) {
      dump_to(text_, value);
    } else if constexpr (std::is_same_v<T, JsonText>) {
      text_ += value.text_;
    } else if constexpr (std::is_same_v<T, SimTime>) {
      value != never ? write(value.time_since_epoch()) : write(nullptr);
    } else if constexpr (std::is_same_v<T, Duration>) {
      dump_string(text_, format_seconds(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view> && !std::is_null_pointer_v<T>) {
      dump_string(text_, value);
    } else {
      dump_to(text_, Json(value));
    }
  }

  std::string text_;
};

/// As entry_json(), for a reply.
JsonText entry_text(const ParameterEntry& entry);

}  // namespace orrery

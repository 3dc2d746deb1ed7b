#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <yaml.h>

#include "orrery/config/tree.hpp"

namespace orrery::config {

/// Ends the parsing of a file. It never leaves parse_yaml().
struct Refusal {
  Position position;
  std::string message;
};

inline Position position_of(const yaml_mark_t& mark) {
  return {static_cast<int>(mark.line + 1), static_cast<int>(mark.column + 1)};
}

/// Of a scalar.
inline std::string_view text_of(const yaml_event_t& event) {
  return {reinterpret_cast<const char*>(event.data.scalar.value), event.data.scalar.length};
}

/// What libyaml finds in the bytes of a file.
class YamlEvents {
 public:
  explicit YamlEvents(std::string_view bytes);
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents();

  /// Good until the next call. Throws a Refusal.
  const yaml_event_t& next();

 private:
  [[nodiscard]] Refusal syntax_error() const;

  std::string input_;
  bool has_broken_bytes_ = false;  ///< They stand as U+FFFD in the input.
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::optional<Position> long_text_;  ///< Of the latest scalar, if it runs on to another line.
};

}  // namespace orrery::config

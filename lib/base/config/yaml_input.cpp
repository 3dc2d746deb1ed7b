#include "orrery/config/yaml_input.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include <fmt/core.h>

#include "orrery/config/limits.hpp"
#include "orrery/config/tree_builder.hpp"
#include "orrery/core/text.hpp"

namespace orrery::config {
namespace {

constexpr std::size_t chunk_size = 4096;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view document_marker = "--- ";

/// Brackets in comments and quotes are counted too, so this is far above max_depth.
constexpr std::size_t max_open_brackets = 20'000;

int last_line_of(std::string_view text) {
  return static_cast<int>(std::ranges::count(text, '\n') + 1);
}

/// UTF-16 starts with a byte order mark, or with ASCII in every other byte.
bool is_wide(std::string_view bytes) {
  const auto is_zero = [&](std::size_t i) { return bytes[i] == '\0'; };
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
         (bytes.size() >= 4 && is_zero(0) != is_zero(1) && is_zero(0) == is_zero(2) &&
          is_zero(1) == is_zero(3));
}

/// yaml-cpp gives some control characters a meaning of its own, and would misread the rest.
void refuse_binary(std::string_view text) {
  const auto* control = std::ranges::find_if(text, [](unsigned char byte) {
    return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
  });
  if (control != text.end()) {
    throw Refusal{
        {.line = last_line_of({text.begin(), control})},
        "this is binary data, not YAML text: it holds the byte " + printable({control, 1})};
  }
}

/// yaml-cpp does not take a lone CR for the end of a line.
void mend_line_ends(std::string& text) {
  for (auto i = text.find('\r'); i != std::string::npos; i = text.find('\r', i + 1)) {
    text[i] = text[i + 1] == '\n' ? '\r' : '\n';
  }
}

/// After an unquoted value, yaml-cpp takes the tab on a blank line or before a comment for
/// indentation. A comment that starts with spaces is left alone: it may be text in a block scalar.
std::string without_idle_tabs(std::string_view text) {
  std::string kept;
  kept.reserve(text.size());
  while (!text.empty()) {
    const auto line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const auto indent = line.substr(0, line.find_first_not_of(" \t"));
    const auto rest = line.substr(indent.size());
    const bool is_blank = rest.find_first_not_of("\r\n") == std::string_view::npos;
    const bool is_idle = is_blank ? indent.find('\t') != std::string_view::npos
                                  : indent.starts_with('\t') && rest.starts_with('#');
    kept += is_idle ? rest : line;
    text.remove_prefix(line.size());
  }
  return kept;
}

/// The ten bits in the `\uXXXX` that starts `text`, if it is one of the surrogates from `first`.
std::optional<std::uint32_t> surrogate(std::string_view text, std::uint32_t first) {
  std::uint32_t code = 0;
  if (text.size() >= 6 && text.starts_with("\\u")) {
    std::from_chars(text.data() + 2, text.data() + 6, code, 16);
  }
  return code >= first && code < first + 0x400 ? std::optional(code - first) : std::nullopt;
}

/// JSON spells a character beyond U+FFFF as two escapes. yaml-cpp only knows YAML's single one.
std::string with_surrogates_joined(std::string_view text) {
  std::string joined;
  joined.reserve(text.size());
  while (!text.empty()) {
    const auto high = surrogate(text, 0xD800);
    if (const auto low = high ? surrogate(text.substr(6), 0xDC00) : std::nullopt) {
      joined += fmt::format("\\U{:08X}", 0x10000 + (*high << 10U) + *low);
      text.remove_prefix(12);
    } else {
      const auto plain = text.substr(0, text.starts_with("\\\\") ? 2 : text.find('\\', 1));
      joined += plain;
      text.remove_prefix(plain.size());
    }
  }
  return joined;
}

}  // namespace

YamlInput::YamlInput(std::string bytes) : bytes_(std::move(bytes)) {
  // Only yaml-cpp decodes UTF-16, and changing single bytes of it would break it.
  if (!is_wide(bytes_)) {
    bytes_.erase(0, bytes_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    mend_line_ends(bytes_);
    refuse_binary(bytes_);
    bytes_ = without_idle_tabs(bytes_);
    prepare_json();
  }
  setg(bytes_.data(), bytes_.data(), bytes_.data());
}

void YamlInput::prepare_json() {
  const auto first = bytes_.find_first_not_of(" \t\r\n");
  if (first == std::string::npos || bytes_[first] != '{') {
    return;
  }
  bytes_ = with_surrogates_joined(bytes_);
  // An opening brace might start a key, so yaml-cpp would hold every token of the file until the
  // closing one. After a document marker it cannot be a key.
  marked_line_ = last_line_of(bytes().substr(0, first));
  bytes_.insert(bytes_.rfind('\n', first) + 1, document_marker);
}

Position YamlInput::in_file(Position position) const {
  position.column -= position.line == marked_line_ ? static_cast<int>(document_marker.size()) : 0;
  return position;
}

// yaml-cpp delivers nothing from inside nested brackets until they close, and meanwhile keeps some
// 200 bytes for each. So the limits have to be watched on the way in, too.
YamlInput::int_type YamlInput::underflow() {
  const auto given = bytes().substr(0, egptr() - eback());
  const auto chunk = bytes().substr(given.size(), chunk_size);
  for (const char byte : chunk) {
    open_brackets_ += byte == '[' || byte == '{' ? 1 : 0;
    open_brackets_ -= (byte == ']' || byte == '}') && open_brackets_ > 0 ? 1 : 0;
    commas_ += byte == ',' ? 1 : 0;
  }
  if (open_brackets_ > max_open_brackets || commas_ > max_nodes) {
    const Position here{.line = last_line_of(given)};
    throw commas_ > max_nodes ? Refusal::too_many_nodes(here) : Refusal::too_deep(here);
  }
  setg(eback(), egptr(), egptr() + chunk.size());
  return chunk.empty() ? traits_type::eof() : traits_type::to_int_type(chunk.front());
}

}  // namespace orrery::config

#include "orrery/config/yaml_events.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <new>

#include <fmt/core.h>
#include <utf8.h>

#include "orrery/config/lookalike.hpp"
#include "orrery/core/text.hpp"

namespace orrery::config {
namespace {

constexpr auto none = std::string_view::npos;

/// With its end, which is LF, CRLF or CR.
std::string_view first_line(std::string_view text) {
  const auto* end =
      std::ranges::find_if(text, [](char byte) { return byte == '\n' || byte == '\r'; });
  const std::string_view rest(end, text.end());
  return text.substr(0, text.size() - rest.size() + (rest.starts_with("\r\n") ? 2 : 1));
}

/// The \uXXXX that starts `text`, or zero.
unsigned escape_at_start_of(std::string_view text) {
  unsigned code = 0;
  if (text.size() >= 6 && text.starts_with("\\u")) {
    std::from_chars(text.data() + 2, text.data() + 6, code, 16);
  }
  return code;
}

/// JSON spells a character beyond U+FFFF as two escapes, and YAML 1.1 only as one.
std::string with_surrogates_joined(std::string_view json) {
  std::string joined;
  while (!json.empty()) {
    const auto high = escape_at_start_of(json) - 0xD800;
    const auto low = high < 0x400 ? escape_at_start_of(json.substr(6)) - 0xDC00 : 0x400;
    const auto plain = json.substr(0, json.starts_with("\\\\") ? 2 : json.find('\\', 1));
    if (low < 0x400) {
      joined += fmt::format("\\U{:08X}", 0x10000 + (high << 10U) + low);
    } else {
      joined += plain;
    }
    json.remove_prefix(low < 0x400 ? 12 : plain.size());
  }
  return joined;
}

/// libyaml reads YAML 1.1, which is stricter than docs/files.md about tabs that indent nothing,
/// about the bytes of a comment, and about JSON.
std::string as_yaml_1_1(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  bytes.remove_prefix(bytes.starts_with("\uFEFF") ? 3 : 0);
  while (!bytes.empty()) {
    auto line = first_line(bytes);
    bytes.remove_prefix(line.size());
    const auto indent = line.substr(0, line.find_first_not_of(" \t"));
    const char first = indent == line ? '\n' : line[indent.size()];
    // A line that starts with a space may be text in a block scalar.
    if (first == '\n' || first == '\r'
            ? indent.find('\t') != none
            : indent.starts_with('\t') && std::string_view("#]},").find(first) != none) {
      line.remove_prefix(indent.size());
    }
    utf8::unchecked::replace_invalid(line.begin(), line.end(), std::back_inserter(text));
  }
  const auto first = text.find_first_not_of(" \t\r\n");
  return first != none && text[first] == '{' ? with_surrogates_joined(text) : std::move(text);
}

/// What to do about a text that starts so.
struct Hint {
  std::string_view start;
  std::string_view advice;
};

constexpr std::string_view backslash = "; for a plain backslash, use single quotes";

constexpr auto hints_for_problems = std::to_array<Hint>({
    {"found character that cannot start",
     "; indent with spaces, not tabs, and put text that starts with @, % or ` in quotes"},
    {"found a tab", "; indent with spaces"},
    {"found unexpected end of stream", "; the quote that opens here is not closed"},
    {"found unexpected ':'", "; put a space after the colon, or the text in quotes"},
    {"found unknown escape", backslash},
    {"did not find expected hex", backslash},
    {"did not find expected alphabetic",
     "; name an anchor with letters, digits, - and _, and put text that starts with * or & in "
     "quotes"},
    {"did not find expected ','", "; add the comma, or close the bracket"},
    {"did not find expected node", "; check the commas, and put text that starts with : in quotes"},
    {"did not find expected", "; check the indentation, commas and quotes"},
    {"could not find expected ':'", "; put a space after the colon of a key"},
    {"mapping values are not allowed",
     "; check the indentation, put a space after the colon of the key above, "
     "and put text that contains \": \" in quotes"},
});

constexpr auto other_notations = std::to_array<Hint>({
    {"```", "this Markdown fence is not YAML; remove the line"},
    {"<<<<<<< ", "a merge conflict begins here; resolve it"},
    {"//", "a comment begins with #, in JSON too"},
    {"/* ", "a comment begins with #, in JSON too"},
});

std::string_view advice_for(std::string_view text, std::span<const Hint> hints) {
  const auto hint =
      std::ranges::find_if(hints, [&](const Hint& one) { return text.starts_with(one.start); });
  return hint == hints.end() ? "" : hint->advice;
}

std::string_view line_of(std::string_view text, int number) {
  for (; number > 1 && !text.empty(); --number) {
    text.remove_prefix(first_line(text).size());
  }
  return first_line(text);
}

}  // namespace

YamlEvents::YamlEvents(std::string_view bytes) {
  const bool is_utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  has_broken_bytes_ = !is_utf16 && !is_utf8(bytes);
  input_ = is_utf16 ? std::string(bytes) : as_yaml_1_1(bytes);
  if (yaml_parser_initialize(&parser_) == 0) {
    throw std::bad_alloc();
  }
  yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(input_.data()),
                               input_.size());
}

YamlEvents::~YamlEvents() {
  yaml_event_delete(&event_);
  yaml_parser_delete(&parser_);
}

const yaml_event_t& YamlEvents::next() {
  yaml_event_delete(&event_);
  if (yaml_parser_parse(&parser_, &event_) == 0) {
    throw syntax_error();
  }
  if (event_.type == YAML_SCALAR_EVENT && !text_of(event_).empty()) {
    const auto position = position_of(event_.start_mark);
    if (const auto text = text_of(event_); has_broken_bytes_ && text.find("\uFFFD") != none) {
      throw Refusal{position, quoted(text) + " is not valid UTF-8; save the file as UTF-8"};
    }
    const bool is_long = event_.end_mark.line > event_.start_mark.line &&
                         event_.data.scalar.style < YAML_LITERAL_SCALAR_STYLE;
    long_text_ = is_long ? std::optional(position) : std::nullopt;
  }
  return event_;
}

Refusal YamlEvents::syntax_error() const {
  if (parser_.error == YAML_MEMORY_ERROR) {
    throw std::bad_alloc();
  }
  const std::string_view problem = parser_.problem;
  if (parser_.error == YAML_READER_ERROR) {
    const auto before = std::string_view(input_).substr(0, parser_.problem_offset);
    const auto code =
        parser_.problem_value < 0 ? "" : fmt::format(" ({:#04x})", parser_.problem_value);
    return {{.line = static_cast<int>(std::ranges::count(before, '\n') + 1)},
            fmt::format(
                "{}{}: this is binary data, or text in another encoding; save the file as UTF-8",
                problem, code)};
  }
  // libyaml misses a closing quote or a colon only far beyond the place where it belongs.
  const bool is_unfinished =
      problem.ends_with("end of stream") || problem.starts_with("could not find");
  const auto position = position_of(is_unfinished ? parser_.context_mark : parser_.problem_mark);
  for (const auto& start : {long_text_.value_or(position), position}) {
    const auto line = line_of(input_, start.line);
    const auto text = line.substr(std::min<std::size_t>(start.column - 1, line.size()));
    if (const auto advice = advice_for(text, other_notations); !advice.empty()) {
      return {start, std::string(advice)};
    }
    if (text.find(":\u00a0") != none) {
      return {start, "a no-break space follows the colon; use a plain one"};
    }
  }
  std::string message(problem);
  if (const auto from = position_of(parser_.context_mark).line;
      problem.starts_with("did not find expected ','") && from < position.line) {
    message += fmt::format(" for the bracket on line {}", from);
  } else if (long_text_) {
    message += fmt::format(", after a text that runs on from line {}", long_text_->line);
  }
  const auto lookalike = lookalike_hint(line_of(input_, position.line));
  return {position, message + std::string(advice_for(problem, hints_for_problems)) + lookalike};
}

}  // namespace orrery::config

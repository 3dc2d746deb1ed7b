#include "orrery/config/syntax_doctor.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/core.h>
#include <yaml-cpp/exceptions.h>

#include "orrery/core/text.hpp"

namespace orrery::config {
namespace {

constexpr auto none = std::string_view::npos;

bool is_one_of(char character, std::string_view set) {
  return set.find(character) != none;
}

std::size_t closing_quote(std::string_view text, std::size_t opening) {
  const char quote = text[opening];
  for (auto i = opening + 1; i < text.size(); ++i) {
    if (quote == '"' ? text[i] == '\\' : text.substr(i, 2) == "''") {
      ++i;
    } else if (text[i] == quote) {
      return i;
    }
  }
  return none;
}

/// The offsets of quotes and brackets that are out of balance.
struct Imbalance {
  std::size_t long_quote = none;  ///< The first that is not closed on its own line.
  std::size_t endless_quote = none;
  std::size_t bracket = none;  ///< The innermost that is not closed.
};

Imbalance find_imbalance(std::string_view text, std::size_t from) {
  Imbalance found;
  std::vector<std::size_t> brackets;
  for (auto i = from; i < text.size(); ++i) {
    const char before = i == from ? '\n' : text[i - 1];
    const bool starts_word = is_one_of(before, " \t\n[{,:");
    if (text[i] == '#' && is_one_of(before, " \t\n")) {
      i = std::min(text.find('\n', i), text.size());
    } else if (starts_word && is_one_of(text[i], "\"'")) {
      const auto end = closing_quote(text, i);
      if (end == none || text.substr(i, end - i).find('\n') != none) {
        found.long_quote = std::min(found.long_quote, i);
      }
      found.endless_quote = end == none ? i : none;
      i = std::min(end, text.size());
    } else if (is_one_of(text[i], "[{") && (starts_word || !brackets.empty())) {
      brackets.push_back(i);
    } else if (is_one_of(text[i], "]}") && !brackets.empty()) {
      if ((text[i] == ']') != (text[brackets.back()] == '[')) {
        break;
      }
      brackets.pop_back();
    }
  }
  found.bracket = brackets.empty() ? none : brackets.back();
  return found;
}

struct Slip {
  std::size_t offset;
  std::string message;
};

/// What belongs to another notation, and is as wrong inside brackets as outside.
std::optional<Slip> find_foreign_text(std::string_view line) {
  if (line.starts_with("```")) {
    return Slip{0, "this Markdown fence is not YAML; remove the line"};
  }
  if (line.starts_with("<<<<<<< ")) {
    return Slip{0, "a merge conflict begins here; resolve it"};
  }
  const auto comment = std::min(line.find("//"), line.find("/* "));
  const auto before = trimmed(line.substr(0, comment));
  if (comment != none && (before.empty() || is_one_of(before.back(), ",[]{}"))) {
    return Slip{comment, "a comment begins with #, in JSON too"};
  }
  return std::nullopt;
}

/// What is commonly mistyped or pasted within one line. A tab stops the parser on its own line, so
/// one that it got past was harmless.
std::optional<Slip> find_slip(std::string_view line, bool parser_stopped_here) {
  const auto indent = std::min(line.find_first_not_of(" \t-"), line.size());
  const auto content = line.substr(indent, line.find('\r') - indent);
  if (const auto tab = line.find('\t'); tab < indent && parser_stopped_here) {
    return Slip{tab, "a tab is used to indent; YAML allows only spaces"};
  }
  if (const auto colon = line.find(":\u00a0"); colon != none) {
    return Slip{colon + 1, "a no-break space follows the colon; use a plain one"};
  }
  if (lacks_space_after_colon(content)) {
    return Slip{indent, fmt::format("{} in {}", space_hint, quoted(content))};
  }
  return std::nullopt;
}

std::string in_plain_words(std::string_view complaint) {
  namespace said = YAML::ErrorMsg;
  constexpr std::string_view misplaced =
      "unexpected text; check the indentation, commas and quotes";
  constexpr std::string_view backslash = "unknown escape; for a plain backslash, use single quotes";
  const std::array<std::pair<std::string_view, std::string_view>, 13> wordings{{
      {said::END_OF_MAP_FLOW, R"(expected "," or "}" here)"},
      {said::END_OF_SEQ_FLOW, R"(expected "," or "]" here)"},
      {said::END_OF_MAP, misplaced},
      {said::END_OF_SEQ, misplaced},
      {said::FLOW_END, "this bracket closes nothing"},
      {said::MAP_VALUE,
       "unexpected colon; check the indentation and that the key above has its colon, "
       "and put text that contains \": \" in quotes"},
      {said::BLOCK_ENTRY, "a list item cannot start here; begin it on a line of its own"},
      {said::UNKNOWN_TOKEN, "a value cannot start with this character; put it in quotes"},
      {said::UNKNOWN_ANCHOR,
       "this alias names no anchor above it; put text that starts with * in quotes"},
      {said::ALIAS_NOT_FOUND, "put text that starts with * in quotes"},
      {said::INVALID_HEX, backslash},
      {said::INVALID_ESCAPE, backslash},
      {said::INVALID_UNICODE, "this escape is not a whole character; write the character itself"},
  }};
  for (const auto& [theirs, ours] : wordings) {
    if (complaint.starts_with(theirs)) {
      return std::string(ours);
    }
  }
  return printable(complaint);
}

}  // namespace

// Without its zero bytes, UTF-16 has the same punctuation on the same lines as UTF-8.
SyntaxDoctor::SyntaxDoctor(std::string_view bytes) : text_(bytes) {
  std::erase(text_, '\0');
}

Refusal SyntaxDoctor::explain(const Refusal& complaint, int sound_line) const {
  const auto from = start_of(std::min(sound_line, complaint.position.line));
  const auto to = start_of(complaint.position.line + 1);
  const auto imbalance = find_imbalance(text_, from);
  if (imbalance.long_quote < to) {
    return unclosed(imbalance.long_quote);
  }
  if (imbalance.bracket < to) {
    return unclosed(imbalance.bracket);
  }
  // Inside brackets, tabs are as good as spaces.
  const bool in_brackets = complaint.message.find("flow") != none;
  for (auto start = from; start < to;) {
    const auto end = std::min(text_.find('\n', start), to);
    const auto line = std::string_view(text_).substr(start, end - start);
    auto slip = find_foreign_text(line);
    if (!slip && !in_brackets) {
      slip = find_slip(line, end + 1 >= to);
    }
    if (slip) {
      return {position_of(start + slip->offset), std::move(slip->message)};
    }
    start = end + 1;
  }
  return {complaint.position, in_plain_words(complaint.message)};
}

std::optional<Refusal> SyntaxDoctor::endless_quote(int line) const {
  const auto quote = find_imbalance(text_, start_of(line)).endless_quote;
  return quote >= start_of(line + 1) ? std::nullopt : std::optional(unclosed(quote));
}

bool SyntaxDoctor::has_document_marker(int first, int last) const {
  const auto from = start_of(first);
  const auto lines = std::string_view(text_).substr(from, start_of(last + 1) - from);
  return lines.find("\n---") != none || lines.find("\n...") != none;
}

std::size_t SyntaxDoctor::start_of(int line) const {
  std::size_t offset = 0;
  for (; line > 1 && offset < text_.size(); --line) {
    offset = std::min(text_.find('\n', offset), text_.size() - 1) + 1;
  }
  return offset;
}

Position SyntaxDoctor::position_of(std::size_t offset) const {
  const auto before = std::string_view(text_).substr(0, offset);
  const auto line_start = before.rfind('\n') + 1;
  return {static_cast<int>(std::ranges::count(before, '\n') + 1),
          static_cast<int>(offset - line_start + 1)};
}

Refusal SyntaxDoctor::unclosed(std::size_t offset) const {
  const char opener = text_[offset];
  return {position_of(offset), fmt::format("the {} {} that opens here is not closed",
                                           is_one_of(opener, "[{") ? "bracket" : "quote", opener)};
}

bool lacks_space_after_colon(std::string_view text) {
  const auto colon =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
  return colon != none && colon > 0 && colon + 1 < text.size() && text[colon] == ':' &&
         !is_one_of(text[colon + 1], " \t\r\n");
}

}  // namespace orrery::config

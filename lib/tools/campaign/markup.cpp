#include "orrery/campaign/markup.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <utility>

#include "orrery/core/text.hpp"

namespace orrery::campaign {
namespace {

/// The last two are well-formed UTF-8, but not characters of XML.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> markup_spellings{
    {{"&", "&amp;"},
     {"<", "&lt;"},
     {">", "&gt;"},
     {"\"", "&quot;"},
     {"\xEF\xBF\xBE", R"(\xef\xbf\xbe)"},
     {"\xEF\xBF\xBF", R"(\xef\xbf\xbf)"}}};

void append_escaped(std::string& markup, std::string_view text) {
  while (!text.empty()) {
    const auto* special = std::ranges::find_if(markup_spellings, [text](const auto& spelling) {
      return text.starts_with(spelling.first);
    });
    const bool is_plain = special == markup_spellings.end();
    markup += is_plain ? text.substr(0, 1) : special->second;
    text.remove_prefix(is_plain ? 1 : special->first.size());
  }
}

}  // namespace

Markup Markup::trusted(std::string text) {
  Markup markup;
  markup.text_ = std::move(text);
  return markup;
}

std::string Markup::piece(std::string_view text) {
  std::string markup;
  while (!text.empty()) {
    const auto end = std::min(text.find_first_of("\n\t"), text.size());
    append_escaped(markup, printable(text.substr(0, end)));
    markup += text.substr(end, 1);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return markup;
}

Markup& Markup::fill(std::string_view pattern, std::initializer_list<std::string> pieces) {
  for (const auto& next : pieces) {
    const auto hole = pattern.find("{}");
    assert(hole != std::string_view::npos);
    text_.append(pattern.substr(0, hole)).append(next);
    pattern.remove_prefix(hole + 2);
  }
  assert(pattern.find("{}") == std::string_view::npos);
  text_ += pattern;
  return *this;
}

}  // namespace orrery::campaign

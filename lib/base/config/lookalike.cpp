#include "orrery/config/lookalike.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::config {
namespace {

struct Lookalike {
  std::string_view character;
  std::string_view name;
  std::string_view plain;  ///< Empty if it is invisible.
};

constexpr std::array<Lookalike, 13> lookalikes{{
    {"\u00a0", "a no-break space", "a plain one"},
    {"\u00ad", "a soft hyphen", ""},
    {"\u200b", "a zero-width space", ""},
    {"\ufeff", "a byte order mark", ""},
    {"\u2011", "a no-break hyphen", "-"},
    {"\u2013", "a typographic dash", "-"},
    {"\u2014", "a typographic dash", "-"},
    {"\u2212", "a typographic minus", "-"},
    {"\u2018", "a typographic quote", "'"},
    {"\u2019", "a typographic quote", "'"},
    {"\u201c", "a typographic quote", "\""},
    {"\u201d", "a typographic quote", "\""},
    {"\u201e", "a typographic quote", "\""},
}};

}  // namespace

std::string lookalike_hint(std::string_view text) {
  for (const auto& [character, name, plain] : lookalikes) {
    if (text.find(character) != std::string_view::npos) {
      return plain.empty() ? fmt::format("; it holds {}, which is invisible: type it anew", name)
                           : fmt::format("; it holds {}: type {} instead", name, plain);
    }
  }
  return {};
}

bool has_unseen_characters(std::string_view name) {
  const auto is_hidden_in_name = [name](const Lookalike& one) {
    return one.plain.empty() && name.find(one.character) != std::string_view::npos;
  };
  const auto seen = trimmed(name);
  return (!seen.empty() && seen != name) || std::ranges::any_of(lookalikes, is_hidden_in_name);
}

bool lacks_space_after_colon(std::string_view text) {
  const auto colon =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
  return colon > 0 && colon != std::string_view::npos && colon + 1 < text.size() &&
         text[colon] == ':' && std::isspace(static_cast<unsigned char>(text[colon + 1])) == 0;
}

}  // namespace orrery::config

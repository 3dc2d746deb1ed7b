#include "orrery/campaign/declared_requirements.hpp"

#include <algorithm>

namespace orrery::campaign {
namespace {

/// Takes white space from the start of `text`, and then `token` if that follows.
bool take_token(std::string_view& text, std::string_view token) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const bool follows = text.starts_with(token);
  text.remove_prefix(follows ? token.size() : 0);
  return follows;
}

/// `text` begins after the bracket that opens it.
std::optional<std::vector<std::string>> string_list(std::string_view text) {
  std::vector<std::string> items;
  while (!take_token(text, "]")) {
    const auto end = text.starts_with('"') || text.starts_with('\'') ? text.find(text[0], 1)
                                                                     : std::string_view::npos;
    if (end == std::string_view::npos || text.find('\\') < end) {
      return std::nullopt;
    }
    items.emplace_back(text.substr(1, end - 1));
    text.remove_prefix(end + 1);
    take_token(text, ",");
  }
  const bool is_whole = take_token(text, ";") || take_token(text, "export") || text.empty();
  return is_whole ? std::optional(items) : std::nullopt;
}

}  // namespace

std::optional<std::vector<std::string>> declared_requirements(std::string_view script) {
  constexpr std::string_view name = "requirements";
  const auto at = script.find(name);
  // A second mention may change the list, and `export *` may bring one.
  if (at != script.rfind(name) || script.find("export *") != std::string_view::npos ||
      script.find("export*") != std::string_view::npos) {
    return std::nullopt;
  }
  if (at == std::string_view::npos) {
    return std::vector<std::string>();
  }
  auto rest = script.substr(at + name.size());
  const bool is_list = script.substr(0, at).ends_with("export const ") && take_token(rest, "=") &&
                       take_token(rest, "[");
  return is_list ? string_list(rest) : std::nullopt;
}

}  // namespace orrery::campaign

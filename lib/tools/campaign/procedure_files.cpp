#include "orrery/campaign/procedure_files.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include <fmt/core.h>

#include "orrery/config/read_file.hpp"
#include "orrery/core/text.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view procedure_extension = ".mjs";

/// Of a script's other kinds, of slips of the hand, and of what an editor or a mail program adds.
constexpr std::array<std::string_view, 11> near_extensions{
    "", ".js", ".cjs", ".jsm", ".ts", ".mts", ".cts", ".mj", ".msj", ".ms", ".txt"};

/// What procedures import is kept under such names.
bool is_passed_over(const std::string& name) {
  return name.starts_with('.') || name.starts_with('_') || name == "node_modules";
}

/// Shared code and data may lie beside the procedures, so the ending alone does not decide.
bool looks_like_a_procedure(const fs::path& file) {
  std::string name(trimmed(file.filename().native()));
  std::ranges::transform(name, name.begin(), [](unsigned char byte) { return std::tolower(byte); });
  const auto extension = fs::path(name).extension().string();
  if (extension == procedure_extension) {
    return true;
  }
  if (std::ranges::count(near_extensions, extension) == 0 || name.ends_with(".d.ts") ||
      name.starts_with("readme")) {
    return false;
  }
  const auto text = config::read_file(file);
  if (!text) {
    return extension.ends_with("js");
  }
  return std::ranges::any_of(
      std::array{"*export default*", "* as default*", "*module.exports*(sim*", "*exports.default*"},
      [&](std::string_view pattern) { return matches(pattern, *text); });
}

class ProcedureSearch {
 public:
  Result<> enter(const fs::path& folder) {
    std::error_code error;
    // A link may lead back, or to a folder that another has led to.
    if (!visited_.insert(fs::canonical(folder, error)).second && !error) {
      return {};
    }
    std::set<fs::path> entries;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      entries.insert(entry->path());
    }
    if (error) {
      return failure(fmt::format("the folder \"{}\" cannot be read: {}", printable(folder.string()),
                                 error.message()));
    }
    for (const auto& entry : entries) {
      if (auto seen = is_passed_over(entry.filename()) ? Result<>() : look_at(entry); !seen) {
        return seen;
      }
    }
    return {};
  }

  std::vector<fs::path> files;

 private:
  Result<> look_at(const fs::path& entry) {
    const auto refuse = [&](const std::string& why) {
      return failure(fmt::format("\"{}\" {}, or begin its name with _ to have it passed over",
                                 printable(entry.string()), why));
    };
    std::error_code error;
    const auto status = fs::status(entry, error);
    if (error) {
      return refuse("may be a procedure or hold some, but cannot be reached: " + error.message() +
                    "; mend it");
    }
    if (fs::is_directory(status)) {
      return enter(entry);
    }
    const bool is_file = fs::is_regular_file(status);
    if (entry.extension() == procedure_extension) {
      files.push_back(entry);
      return is_file ? Result<>() : refuse("is not a regular file; replace it");
    }
    return is_file && looks_like_a_procedure(entry)
               ? refuse("looks like a procedure, but only NAME.mjs is run; rename it")
               : Result<>();
  }

  std::set<fs::path> visited_;
};

Result<std::vector<fs::path>> procedures_below(const fs::path& folder) {
  ProcedureSearch search;
  if (const auto searched = search.enter(folder); !searched) {
    return failure(searched.error());
  }
  if (search.files.empty()) {
    return failure(fmt::format("the folder \"{}\" has no .mjs file", printable(folder.string())));
  }
  return std::move(search.files);
}

std::string nearest_neighbour(const fs::path& missing) {
  const auto name = missing.filename().string();
  Suggestion suggestion(missing.has_extension() ? name : name + std::string(procedure_extension));
  std::error_code error;
  for (fs::directory_iterator entry(fs::absolute(missing, error).parent_path(), error), end;
       !error && entry != end; entry.increment(error)) {
    suggestion.consider(entry->path().filename().string());
  }
  return suggestion.hint();
}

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

Result<std::vector<fs::path>> procedures_at(const fs::path& path) {
  std::error_code error;
  const auto status = fs::status(path, error);
  if (fs::is_directory(status)) {
    return procedures_below(path);
  }
  if (error) {
    return failure(fmt::format("the procedure \"{}\" cannot be read: {}{}",
                               printable(path.string()), error.message(), nearest_neighbour(path)));
  }
  if (path.extension() != procedure_extension || path.filename().string().starts_with('.')) {
    return failure(fmt::format("\"{}\" is not a procedure, which is a file called NAME.mjs",
                               printable(path.string())));
  }
  return std::vector{path};
}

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

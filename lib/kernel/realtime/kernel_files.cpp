#include "orrery/realtime/kernel_files.hpp"

#include <fstream>
#include <sstream>

#include "orrery/core/text.hpp"

namespace orrery {

std::string KernelFiles::text(std::string_view path) const {
  std::ostringstream contents;
  contents << std::ifstream(root_ / path).rdbuf();
  auto text = std::move(contents).str();
  if (text.ends_with('\n')) {
    text.pop_back();
  }
  return text;
}

std::optional<std::int64_t> KernelFiles::number(std::string_view path) const {
  const auto number = parse_integer(text(path));
  return number ? std::optional(*number) : std::nullopt;
}

std::string KernelFiles::field(std::string_view path, std::string_view name) const {
  std::ifstream file(root_ / path);
  for (std::string line; std::getline(file, line);) {
    const std::string_view view = line;
    const auto colon = view.find(':');
    if (colon != std::string_view::npos && trimmed(view.substr(0, colon)) == name) {
      return std::string(trimmed(view.substr(colon + 1)));
    }
  }
  return {};
}

}  // namespace orrery

#include "orrery/network/database_flaws.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_listed_flaws = 20;

constexpr WarningKind database_flaw{"database_flaw",
                                    [](std::string_view place, const Evidence& evidence) {
                                      return fmt::format("{}: {}", place, evidence.words[0]);
                                    }};

}  // namespace

void warn_of_flaws(const std::vector<Mistake>& flaws, Notices& notices) {
  for (std::size_t index = 0; index < flaws.size(); ++index) {
    const auto& [place, message] = flaws[index];
    const auto file = printable(std::filesystem::path(place.file).filename().string());
    if (index == max_listed_flaws) {
      notices.warn(database_flaw, notices.keep(file),
                   {.words = {"more lines are odd; orrery decode lists them"}},
                   flaws.size() - index);
      return;
    }
    notices.warn(database_flaw, notices.keep(fmt::format("{}:{}", file, place.line)),
                 {.words = {notices.keep(message)}});
  }
}

}  // namespace orrery

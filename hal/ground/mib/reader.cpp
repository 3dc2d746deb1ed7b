#include "orrery/mib/reader.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/mib/commands.hpp"
#include "orrery/mib/telemetry_packets.hpp"
#include "orrery/mission/contents.hpp"

namespace orrery::mib {
namespace {

/// A row with a misspelt key would otherwise be missed in silence.
void note_orphans(Draft& draft) {
  constexpr auto owners =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"plf", "pid"},
                                                                    {"cap", "caf"},
                                                                    {"txp", "txf"},
                                                                    {"cur", "pcf"},
                                                                    {"ocf", "pcf"},
                                                                    {"ocp", "ocf"},
                                                                    {"cdf", "ccf"},
                                                                    {"ccs", "cca"},
                                                                    {"pas", "paf"},
                                                                    {"prv", "prf"}});
  for (const auto& [name, owner] : owners) {
    const auto& table = draft[name];
    for (const auto& row : table.rows()) {
      const auto key = row.text(table.key());
      if (draft[owner].rows_of(key).empty() && table.rows_of(key).front() == &row) {
        draft.note(row.mistake(table.key(),
                               fmt::format("is not in {}.dat, so its rows are not used", owner)));
      }
    }
  }
}

}  // namespace

tl::expected<mission::Database, Mistake> read(const mission::Files& tables) try {
  Draft draft(tables);
  auto& database = draft.database();
  if (draft["pid"].rows().empty() && draft["ccf"].rows().empty()) {
    throw Refusal{{{tables.path}, "expected a MIB: a folder with rows in pid.dat or ccf.dat"}};
  }
  const auto& versions = draft["vdf"].rows();
  database.name = versions.empty() ? "MIB" : versions.back().text("NAME");
  note_orphans(draft);
  read_telemetry(draft);
  read_commands(draft);
  std::ranges::stable_sort(database.flaws, {}, [](const Mistake& flaw) {
    return std::tie(flaw.place.file, flaw.place.line);
  });
  mission::settle(database);
  return std::move(database);
} catch (const Refusal& refusal) {
  return tl::unexpected(refusal.mistake);
}

}  // namespace orrery::mib

#include "orrery/xtce/draft.hpp"

#include <fmt/core.h>

namespace orrery::xtce {

void Draft::note(const Mistake& flaw) {
  if (noted_.emplace(flaw.place.line, flaw.place.column, flaw.message).second) {
    database.flaws.push_back(flaw);
  }
}

void Draft::spend(Element where, std::size_t bytes) {
  spent_ += bytes;
  if (spent_ > max_mebibytes << 20U) {
    throw Refusal{where.mistake(fmt::format(
        "with each type and aggregate written out where it is used, a database has at most {} MiB",
        max_mebibytes))};
  }
}

}  // namespace orrery::xtce

#include "orrery/compare/diff_pair.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {

std::set<std::string> RunPair::streams() const {
  std::set<std::string> names;
  for (const auto* run : {&a, &b}) {
    for (const auto& stream : run->info().streams) {
      names.insert(stream.info.name);
    }
  }
  return names;
}

void RunPair::note_difference(std::string_view what, std::string_view in_a,
                              std::string_view in_b) const {
  if (in_a != in_b) {
    diff.other_differences.push_back(
        printable(fmt::format("{} is {} in {}, and {} in {}", what, in_a.empty() ? "none" : in_a,
                              a.path().string(), in_b.empty() ? "none" : in_b, b.path().string())));
  }
}

TimeRange shared_part(TimeRange range, const RunInfo& a, const RunInfo& b) {
  return {a.first_time != b.first_time ? std::max({range.from, a.first_time, b.first_time})
                                       : range.from,
          a.end.time != b.end.time ? std::min({range.to, a.end.time, b.end.time}) : range.to};
}

}  // namespace orrery

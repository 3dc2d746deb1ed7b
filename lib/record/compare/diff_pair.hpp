#pragma once

#include <set>
#include <string>
#include <vector>

#include "orrery/compare/diff.hpp"

namespace orrery {

/// Two runs under comparison, and what has been found so far.
struct RunPair {
  const RunReader& a;
  const RunReader& b;
  const DiffOptions& options;
  Diff& diff;

  /// That either has recorded.
  [[nodiscard]] std::set<std::string> streams() const;

  /// Makes the runs different.
  void note_stream(const std::string& name, SimTime time, const std::string& sentence) const;

  /// Makes the runs different, unless the two texts are equal.
  void note_difference(std::string_view what, std::string_view in_a, std::string_view in_b) const;
};

/// The stretch that both runs have. That one is longer is said elsewhere.
TimeRange shared_part(TimeRange range, const RunInfo& a, const RunInfo& b);

/// "a, b, c and 5 more"
std::string some_of(const std::vector<std::string>& names);

}  // namespace orrery

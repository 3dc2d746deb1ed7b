#pragma once

#include <set>
#include <string>
#include <vector>

#include "orrery/journal/diff.hpp"

// What two runs differ in besides their samples, in words.
namespace orrery {

/// Two runs under comparison, and what has been found so far.
struct RunPair {
  const RunReader& a;
  const RunReader& b;
  const DiffOptions& options;
  Diff& diff;

  /// That either has recorded.
  [[nodiscard]] std::set<std::string> buses() const;

  /// Makes the runs different, unless the two texts are equal.
  void note_difference(std::string_view what, std::string_view in_a, std::string_view in_b) const;
};

/// Who stopped a run is no difference, but why it failed is.
void compare_endings(const RunPair& runs);

/// Looks for each bus's first unlike message.
Result<> compare_traffic(const RunPair& runs);

/// Sentences on what may have caused a difference: the files, the overrides, the real units, and
/// the first unlike action.
Result<std::vector<std::string>> compare_context(const RunReader& a, const RunReader& b,
                                                 TimeRange range);

/// " from tick 12, in rw_x"; with "by" if the files lack the tick before; empty if they do not
/// tell.
Result<std::string> where_digests_part(const RunReader& a, const RunReader& b);

/// "a, b, c and 5 more"
std::string some_of(const std::vector<std::string>& names);

}  // namespace orrery

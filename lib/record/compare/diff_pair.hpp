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

  /// Makes the runs different, unless the two texts are equal.
  void note_difference(std::string_view what, std::string_view in_a, std::string_view in_b) const;
};

/// Compares what two runs tell of their outputs, sampled or not: the models, the names, types and
/// units, the digests, and the last values. It follows the samples. `has_tolerated` says that some
/// of those have agreed without being the same bits.
Result<> compare_outputs(const RunPair& runs, bool has_tolerated);

/// Sentences on what may have caused a difference: the files, the overrides, the real units, and
/// the first unlike action. They decide nothing.
Result<std::vector<std::string>> possible_causes(const RunReader& a, const RunReader& b,
                                                 TimeRange range);

/// The stretch that both runs have. That one is longer is said elsewhere.
TimeRange shared_part(TimeRange range, const RunInfo& a, const RunInfo& b);

}  // namespace orrery

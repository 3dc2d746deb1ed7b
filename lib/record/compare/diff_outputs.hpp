#pragma once

#include "orrery/compare/diff_pair.hpp"

namespace orrery {

/// Compares what two runs tell of their outputs, sampled or not: the models, the names, types and
/// units, the digests, and the last values. It follows the samples. `has_tolerated` says that some
/// of those have agreed without being the same bits.
Result<> compare_outputs(const RunPair& runs, bool has_tolerated);

}  // namespace orrery

#pragma once

#include "orrery/compare/diff_pair.hpp"

namespace orrery {

/// Looks for each bus's first unlike message.
Result<> compare_traffic(const RunPair& runs);

}  // namespace orrery

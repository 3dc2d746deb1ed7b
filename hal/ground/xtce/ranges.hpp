#pragma once

#include "orrery/xtce/draft.hpp"

// Where a value is valid, and where it is nominal.
namespace orrery::xtce {

/// From a ValidRange, a ValidRangeSet or none. With contexts, a value may have any calibration.
void read_valid_ranges(Element holder, bool has_contexts, mission::Parameter& parameter);

/// From the alarms of its type.
std::vector<mission::Limit> read_limits(Draft& draft, const Variable& variable);

}  // namespace orrery::xtce

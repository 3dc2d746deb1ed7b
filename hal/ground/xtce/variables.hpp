#pragma once

#include "orrery/xtce/draft.hpp"

namespace orrery::xtce {

/// Gives the database a parameter for each single value in the Parameters, or in the Arguments of
/// commands. Throws a Refusal, before it makes any, if they would be too many.
void declare_variables(Draft& draft, const std::vector<Element>& parameters,
                       const std::deque<Command>& commands);

/// Adds what their types say by way of other parameters: sizes, contexts and alarms.
void link_variables(Draft& draft);

}  // namespace orrery::xtce

#pragma once

#include "orrery/mib/draft.hpp"

namespace orrery::mib {

/// A container for each row of ccf, whose base is its header. One that cannot be sent has a flaw.
void read_commands(Draft& draft);

}  // namespace orrery::mib

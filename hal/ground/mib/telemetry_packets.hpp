#pragma once

#include "orrery/mib/draft.hpp"

namespace orrery::mib {

/// A container for each valid row of pid, and the parameters of pcf. Abstract containers above it
/// choose by the APID, then by the service, and then by the keys of pic.
void read_telemetry(Draft& draft);

}  // namespace orrery::mib

#pragma once

#include "orrery/testing/markup.hpp"
#include "orrery/testing/report.hpp"

namespace orrery::campaign {

/// A figure of a check's samples against its limits. Empty if there is nothing to draw.
Markup plot(const Check& check);

}  // namespace orrery::campaign

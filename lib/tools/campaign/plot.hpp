#pragma once

#include "orrery/campaign/markup.hpp"
#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// A figure of a check's samples against its limits. Empty if there is nothing to draw.
Markup plot(const Check& check);

}  // namespace orrery::campaign

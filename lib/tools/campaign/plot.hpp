#pragma once

#include "orrery/campaign/markup.hpp"
#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// A value or a time in JSON as a number to plot: true is 1. NaN if it is none.
double plotted(const Json& value);

/// A figure of a check's samples against its limits. Empty if there is nothing to draw.
Markup plot(const Check& check);

}  // namespace orrery::campaign

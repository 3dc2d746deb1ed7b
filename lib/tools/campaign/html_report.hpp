#pragma once

#include <string>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// One page that needs no other file and has no script. `style` is report.css.
std::string html_report(const Report& report, const std::string& style);

}  // namespace orrery::campaign

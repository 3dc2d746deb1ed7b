#pragma once

#include <string>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// Keeps to the strictest schema in use, junit-10.xsd of Jenkins's xUnit plug-in.
std::string junit_xml(const Report& report);

}  // namespace orrery::campaign

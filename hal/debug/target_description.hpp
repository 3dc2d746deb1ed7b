#pragma once

#include <string>

#include "orrery/debug/stopped_processor.hpp"

namespace orrery {

/// The XML that tells GDB of a processor: see "Target Descriptions" in GDB's manual.
std::string describe_target(Architecture architecture);

}  // namespace orrery

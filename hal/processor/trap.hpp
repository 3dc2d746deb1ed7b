#pragma once

#include <string>

struct FatalTrap;

namespace orrery {

/// Whether the trap that led to error mode was the program's own `ta 0`, and not that of a table
/// which gives up on another.
bool began_with_ta_0(const FatalTrap& trap);

/// Completes "the processor ...".
std::string describe_trap(const FatalTrap& trap);

}  // namespace orrery

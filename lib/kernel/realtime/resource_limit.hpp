#pragma once

#include <sys/resource.h>

namespace orrery {

/// Raises the process's soft limit to its hard one, as anyone may, and returns what is in force.
rlim_t raise_soft_limit(int resource);

}  // namespace orrery

#pragma once

#include <vector>

#include "orrery/config/mistakes.hpp"
#include "orrery/core/notices.hpp"

namespace orrery {

/// For loading only. The first few are named by their lines, and the rest are counted for the file.
void warn_of_flaws(const std::vector<Mistake>& flaws, Notices& notices);

}  // namespace orrery

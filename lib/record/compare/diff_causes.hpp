#pragma once

#include <string>
#include <vector>

#include "orrery/run_file/run_reader.hpp"

namespace orrery {

/// Sentences on what may have caused a difference: the files, the overrides, the real units, and
/// the first unlike action. They decide nothing.
Result<std::vector<std::string>> possible_causes(const RunReader& a, const RunReader& b,
                                                 TimeRange range);

}  // namespace orrery

#pragma once

#include <string>
#include <vector>

#include "orrery/journal/run_reader.hpp"

// What two runs differ in besides their samples, in words.
namespace orrery {

/// Sentences on what may have caused a difference or gone with it: the files, the overrides, the
/// real units, the first unlike action, and each bus's first unlike message.
Result<std::vector<std::string>> compare_context(const RunReader& a, const RunReader& b,
                                                 TimeRange range);

/// " from tick 12, in rw_x"; with "by" if the files lack the tick before; empty if they do not
/// tell.
Result<std::string> where_digests_part(const RunReader& a, const RunReader& b);

/// "a, b, c and 5 more"
std::string some_of(const std::vector<std::string>& names);

}  // namespace orrery

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orrery/journal/run_reader.hpp"

// What two runs differ in besides their samples, in words.
namespace orrery {

/// Sentences on what may have caused a difference: the files, the overrides, the real units, and
/// the first unlike action.
Result<std::vector<std::string>> compare_context(const RunReader& a, const RunReader& b,
                                                 TimeRange range);

/// A sentence on the first unlike message of a bus that both have recorded, or nothing.
Result<std::optional<std::string>> compare_traffic(const RunReader& a, const RunReader& b,
                                                   const std::string& bus, TimeRange range);

/// " from tick 12, in rw_x"; with "by" if the files lack the tick before; empty if they do not
/// tell.
Result<std::string> where_digests_part(const RunReader& a, const RunReader& b);

/// "a, b, c and 5 more"
std::string some_of(const std::vector<std::string>& names);

}  // namespace orrery

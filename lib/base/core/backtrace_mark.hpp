#pragma once

#include <string_view>

namespace orrery {

/// Stands before a backtrace, which ends the reason of a failure.
inline constexpr std::string_view backtrace_mark = "; backtrace: ";

}  // namespace orrery

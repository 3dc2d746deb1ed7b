#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// Judges what no single case shows: whether the draws of a Monte Carlo campaign were different
/// tests. If nothing read a value that was drawn, no case passes. Returns notes for the report.
std::vector<std::string> judge_draws(Report& report);

/// Whether a case's reason is one that judge_draws() has given to all cases.
bool is_about_the_draws(std::string_view reason);

}  // namespace orrery::campaign

#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// What one check measured in the draws of a Monte Carlo campaign. It points into the report.
struct Spread {
  const Check* check;
  const CaseResult* least_in;
  const CaseResult* greatest_in;
  double least = NAN;
  double greatest = NAN;
  double mean = NAN;  ///< For `during`, of each case's value that was the worst for its limits.
  std::size_t count = 0;
  std::size_t not_a_number = 0;  ///< Of that count. The figures above leave them out.
  bool is_expected_alike = true;
};

/// Of the checks of numbers that were made more than once, by procedure and line.
std::vector<Spread> spreads_of(const Report& report);

}  // namespace orrery::campaign

#pragma once

#include "orrery/mib/draft.hpp"

namespace orrery::mib {

/// The parameter of cpc that a row of cdf names, with its calibration, its ranges and that row's
/// value as the initial one.
mission::Parameter argument_of(Draft& draft, const Row& cdf);

/// The bits of a fixed argument's value.
mission::Entry::Constant fixed_argument_of(const mission::Parameter& argument, const Row& cdf);

/// The hexadecimal VALUE of a row of cdf or pcdf.
mission::Entry::Constant fixed_area_of(const Row& row, std::int64_t bits);

}  // namespace orrery::mib

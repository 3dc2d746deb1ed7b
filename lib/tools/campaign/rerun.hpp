#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// The report in `out`, unless it is of another scenario or daemon than `next`: what passed at the
/// desk has not passed on the rack.
Result<Report> report_to_rerun(const std::filesystem::path& out, const Report& next);

/// Moves the results that still stand into `next`, whose cases have not been run, and takes their
/// positions out of `to_run`. A pass stands only if all that it was made from is the same; any
/// other result only if its case is not to be run. A case that has not passed and that `next` lacks
/// is added at its end, unless its procedure is gone.
void carry_over(Report earlier, Report& next, std::vector<std::size_t>& to_run);

}  // namespace orrery::campaign

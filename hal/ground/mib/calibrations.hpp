#pragma once

#include "orrery/mib/draft.hpp"

namespace orrery::mib {

/// The rows of `table` that belong to `owner`, whose column `count` says how many there are.
Table::Rows parts_of(Draft& draft, const Row& owner, std::string_view count,
                     std::string_view table);

/// With the curve, the polynomial or the logarithmic formula that a cell of pcf or cur names.
Encoding telemetry_calibration(Draft& draft, const mission::Parameter& parameter, const Row& pcf,
                               const Row& row, std::string_view column);
Labels telemetry_labels(Draft& draft, const mission::Parameter& parameter, const Row& pcf);

Encoding command_calibration(Draft& draft, const mission::Parameter& parameter, const Row& cpc);
Labels command_labels(Draft& draft, const mission::Parameter& parameter, const Row& cpc);

/// The raw values, in ascending order, whose label a cell names.
std::vector<mission::Range> values_of_label(const Labels& labels, const Row& row,
                                            std::string_view column);

}  // namespace orrery::mib

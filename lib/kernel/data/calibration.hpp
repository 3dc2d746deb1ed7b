#pragma once

#include <optional>

#include "orrery/config/node.hpp"
#include "orrery/data/srdb.hpp"

namespace orrery {

/// Reads `raw_type` and OpenSVF's `calibration`. An absent one stays as it is.
void read_raw_form(Mapping& fields, ParameterDefinition& definition);

/// The raw value that calibrates to `value`. Nothing if the parameter has no calibration, or if no
/// single raw value does.
std::optional<Value> raw_value_of(const ParameterDefinition& definition, double value);

}  // namespace orrery

#pragma once

#include <optional>

#include "orrery/config/node.hpp"
#include "orrery/data/parameter_store.hpp"

namespace orrery {

/// Reads `raw_type` and OpenSVF's `calibration`. An absent one stays as it is.
void read_raw_form(Mapping& fields, ParameterDefinition& definition);

/// The raw value that calibrates to `value`. Nothing if the SRDB has no calibration for the port,
/// or if no raw value does.
std::optional<Value> raw_value_of(const Slot& slot, const Value& value);

/// The port `NAME.raw`, in which a bus shows what a calibrated parameter's packet held.
std::optional<ParameterId> find_raw_port(const ParameterStore& parameters, const Slot& slot);

}  // namespace orrery

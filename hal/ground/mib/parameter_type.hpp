#pragma once

#include "orrery/mib/table.hpp"
#include "orrery/mission/database.hpp"

namespace orrery::mib {

/// What the rows of pcf and cpc say alike: description, unit, PTC, PFC and byte order.
mission::Parameter typed_parameter(const Row& row, std::string_view name);

/// Nothing if the packet says.
std::optional<std::int64_t> bits_of(const mission::Parameter& parameter);

/// Of the length before a text or a blob whose size varies, by a row of pcf or cdf. The column is
/// an extension of Yamcs.
unsigned length_bits_of(const Row& row);

/// It is a whole number, so that it can count, or choose a calibration or a label.
bool is_whole(const mission::Parameter& parameter);

bool is_time(const Row& row);

}  // namespace orrery::mib

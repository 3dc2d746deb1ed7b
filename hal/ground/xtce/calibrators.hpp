#pragma once

#include "orrery/layout/encoding.hpp"
#include "orrery/xtce/element.hpp"

namespace orrery::xtce {

/// The bits of `raw`, with what a DefaultCalibrator or a Calibrator says in place of its own.
Encoding read_calibrator(Element holder, const Encoding& raw);

/// The schema has every calibrator lead from the raw value to the value, but Yamcs applies that of
/// an argument the other way. A calibrator that is written so has this name.
inline constexpr std::string_view inverse_calibrator_name = "value_to_raw";

/// Fails if the calibrator of an argument has no name that gives its direction, and there is a sign
/// that it was written for Yamcs. A command would otherwise be sent with another value.
void check_direction(Element holder, const Encoding& encoding, bool file_names_yamcs);

/// Of a line, or of points that rise or fall.
Encoding inverse_of(Encoding encoding);

/// Fails at `where` unless it is good.
Encoding checked_encoding(Element where, Encoding encoding);

}  // namespace orrery::xtce

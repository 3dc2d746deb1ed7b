#pragma once

#include "orrery/layout/encoding.hpp"
#include "orrery/xtce/element.hpp"

namespace orrery::xtce {

/// The bits of `raw`, with what a DefaultCalibrator or a Calibrator says in place of its own.
Encoding read_calibrator(Element holder, const Encoding& raw);

/// The schema has every calibrator lead from the raw value to the value, but Yamcs applies that of
/// an argument the other way. A calibrator that is written so has this name.
inline constexpr std::string_view inverse_calibrator_name = "value_to_raw";

/// Of a line, or of points that rise or fall.
Encoding inverse_of(Encoding encoding);

/// Fails at `where` unless it is good.
Encoding checked_encoding(Element where, Encoding encoding);

}  // namespace orrery::xtce

#pragma once

#include "orrery/layout/encoding.hpp"
#include "orrery/xtce/element.hpp"

namespace orrery::xtce {

/// The bits of `raw`, with what a DefaultCalibrator or a Calibrator says in place of its own.
Encoding read_calibrator(Element holder, const Encoding& raw);

/// Fails at `where` unless it is good.
Encoding checked_encoding(Element where, Encoding encoding);

}  // namespace orrery::xtce

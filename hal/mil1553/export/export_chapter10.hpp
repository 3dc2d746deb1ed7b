#pragma once

#include "orrery/export/export.hpp"

namespace orrery {

/// The traffic of one 1553 bus, as IRIG 106 Chapter 10.
Result<Exported> export_chapter10(const RunReader& reader, const ExportOptions& options,
                                  const ExportSink& sink);

}  // namespace orrery

#pragma once

#include "orrery/export/export.hpp"

// The records of one stream of a run file, with the fields that the socket gives them.
namespace orrery {

/// A `time` column, then one for each field.
Result<Exported> export_records_as_csv(const RunReader& reader, const ExportOptions& options,
                                       const ExportSink& sink);

/// A JSON object on each line.
Result<Exported> export_records_as_json(const RunReader& reader, const ExportOptions& options,
                                        const ExportSink& sink);

}  // namespace orrery

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/export/export.hpp"
#include "orrery/run_file/stream_cursor.hpp"

namespace orrery {

Result<const RecordedStream*> stream_to_export(const RunInfo& run, const std::string& wanted) {
  std::vector<std::string_view> names;
  for (const auto& stream : run.streams) {
    names.emplace_back(stream.info.name);
  }
  const auto* stream =
      wanted.empty() && names.size() == 1 ? run.streams.data() : run.find_stream(wanted);
  if (stream == nullptr) {
    return failure(names.empty() ? "the run file holds no stream"
                                 : fmt::format("{}; choose one with --stream: {}",
                                               wanted.empty() ? "the run has several streams"
                                                              : "the run file holds no stream " +
                                                                    quoted(wanted),
                                               printable(fmt::to_string(fmt::join(names, ", ")))));
  }
  if (!stream->has_records) {
    return failure(
        fmt::format("the run file holds only hashes of {}; orrery replay FILE --record OUT makes "
                    "one that has the records",
                    printable(stream->info.name)));
  }
  return stream;
}

Result<Exported> export_records(const RunReader& reader, const RecordedStream& stream,
                                TimeRange range,
                                const std::function<bool(const StreamRecord&)>& write) {
  Exported exported{.warnings = shortfalls(reader.info(), std::array{stream.info.name}, range)};
  for (StreamCursor cursor(reader, stream, range);; ++exported.count) {
    const auto record = cursor.next();
    if (!record) {
      return failure(record.error());
    }
    if (!*record || !write(**record)) {
      return exported;
    }
  }
}

}  // namespace orrery

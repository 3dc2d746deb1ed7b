#pragma once

#include "orrery/rpc/json.hpp"
#include "orrery/run_file/trace.hpp"

namespace orrery {

/// Reads the number of a tick, which may be 0.
Result<std::int64_t> parse_tick(std::string_view text);

/// `{count, overruns: [{tick, time, late_ns, cause, name, message, backlog}]}`
Json overruns_json(const OverrunList& list);

/// A document in the Trace Event Format, which Perfetto opens. `otherData` says what it shows:
/// `{first_tick, last_tick, overrun, monotonic_origin_ns}`. The trace has at least one instant.
Json perfetto_json(const Trace& trace);

}  // namespace orrery

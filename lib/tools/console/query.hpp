#pragma once

#include <algorithm>
#include <atomic>

#include "orrery/rpc/rpc_error.hpp"
#include "orrery/run_file/run_reader.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery::console {

inline constexpr std::size_t max_listed = 1000;

/// One call of the page: its parameters, and the run file to answer from.
struct Query {
  const RunReader& reader;
  StreamCodecs codecs;
  const Json& params;
  const std::atomic<bool>& is_ending;

  [[nodiscard]] const RunInfo& info() const { return reader.info(); }

  [[nodiscard]] SimTime time(const char* name) const {
    return SimTime(value_or_refuse(parse_duration(params.at(name).get<std::string>())));
  }

  [[nodiscard]] std::size_t count(const char* name, std::size_t most) const {
    return std::clamp<std::size_t>(params.at(name), 1, most);
  }
};

Json recorded_parameters(const Query& query);

/// The latest sample of each parameter at or before a time. In a gap, its value and time are null.
Json recorded_values(const Query& query);

/// The points of each parameter's plot.
Json recorded_history(const Query& query);

/// What was logged around a time.
Json recorded_events(const Query& query);

/// What somebody did around a time. A peer's values and the bench's readings would bury that.
Json recorded_inputs(const Query& query);

/// The streams whose records the file holds.
Json recorded_streams(const Query& query);

/// The first records from a time on that pass a filter, of some streams together.
Json recorded_rows(const Query& query);

}  // namespace orrery::console

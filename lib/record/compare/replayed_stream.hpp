#pragma once

#include <optional>
#include <string>

#include "orrery/compare/diff_streams.hpp"
#include "orrery/run_file/stream_cursor.hpp"
#include "orrery/run_file/stream_hash.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/sim/stream.hpp"

namespace orrery {

/// Holds a stream of a replay against its recording, on the scheduler thread. The hashes decide,
/// and the records, if the file has them all, say what differs. In a file of format 1 those decide.
class ReplayedStream final : StreamListener {
 public:
  /// `recorded` is one of the file's, and has the stream's codec.
  ReplayedStream(const RunReader& file, const RecordedStream& recorded, Stream& stream,
                 const SimulationMaster& master);

  /// At the digest of each tick of the recorded run.
  std::optional<StreamDifference> check(std::int64_t tick);

  /// Once the replay has ended as the run did.
  std::optional<StreamDifference> check_end();

  /// Why some of the recording could not be read.
  [[nodiscard]] const std::optional<Error>& error() const {
    return error_ ? error_ : hashes_.error();
  }

 private:
  void take(const Stream& stream, const StreamRecord& record) noexcept override;
  void read_upcoming();
  std::optional<StreamDifference> compare(const StreamHash& recorded, const StreamHash& replayed,
                                          std::int64_t tick);
  [[nodiscard]] StreamDifference describe(const UnlikePair& records) const;

  const RunInfo& run_;
  const StreamInfo& recorded_;
  const Stream& stream_;
  const SimulationMaster& master_;
  StreamHasher hasher_;
  StreamHashCursor hashes_;
  std::optional<StreamCursor> records_;
  std::optional<StreamRecord> upcoming_;  ///< The first of those that has not come again.
  std::optional<UnlikePair> unlike_;      ///< The first that was recorded and replayed otherwise.
  std::optional<Error> error_;
};

}  // namespace orrery

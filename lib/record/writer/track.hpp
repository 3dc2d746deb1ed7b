#pragma once

#include <string>
#include <utility>

#include "orrery/run_file/batch.hpp"

namespace orrery {

class Journal;

/// One thing that a journal keeps. It is made while loading, before the master is initialised, and
/// hooks itself to what it watches. The scheduler thread then only copies into a TrackQueue, and
/// the journal thread does the rest.
///
/// It outlives the master, so its destructor leaves that alone.
class Track {
 public:
  virtual ~Track() = default;

  /// On the scheduler thread, once the master is initialised and before the journal thread starts.
  /// `first` is what the file begins with.
  virtual void begin(Batch& /*first*/) {}

  /// On the journal thread, every few milliseconds: empties its queues, and adds the blocks that
  /// are full. In a run that is not recorded, the batch is thrown away.
  virtual void drain(Batch& batch) = 0;

  /// After a drain(), twice a second and at the end: adds all that it still holds.
  virtual void flush(Batch& /*batch*/) {}
};

/// The records of one stream since its last block.
class OpenBlock {
 public:
  explicit OpenBlock(std::string_view stream) : block_{std::string(stream)} {}

  /// Counts a record, whose bytes the caller appends. Returns the time of the one before, if any.
  SimTime add(std::int64_t tick, SimTime time) {
    if (block_.count++ == 0) {
      block_.first_tick = tick;
      block_.first_time = block_.last_time = time;
    }
    block_.last_tick = tick;
    return std::exchange(block_.last_time, time);
  }

  void flush(Batch& batch) {
    if (block_.count > 0) {
      batch.add_block(block_, bytes);
      block_.count = 0;
      bytes.clear();
    }
  }

  std::string bytes;

 private:
  Block block_;
};

/// One for each rate at which the scenario has parameters recorded.
void add_sample_tracks(Journal& journal);

/// For each stream, one for its hashes; and one for its records, unless the plan leaves them out.
void add_stream_tracks(Journal& journal);

/// For a paced run: one for its overruns, and the frames around them.
void add_overrun_track(Journal& journal);

/// One for the digests and the fingerprints.
void add_fingerprint_track(Journal& journal);

}  // namespace orrery

#pragma once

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

/// Adds every kind of track that the run needs. They are drained in that order.
void add_tracks(Journal& journal);

}  // namespace orrery

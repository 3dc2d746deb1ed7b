#include "orrery/journal/checkpoint_track.hpp"
#include "orrery/journal/fingerprint.hpp"
#include "orrery/journal/input_track.hpp"
#include "orrery/journal/journal.hpp"
#include "orrery/journal/track_buses.hpp"
#include "orrery/journal/track_overruns.hpp"
#include "orrery/journal/track_samples.hpp"

namespace orrery {

void add_tracks(Journal& journal) {
  if (journal.is_recorded()) {
    add_sample_tracks(journal);
    add_bus_tracks(journal);
    add_overrun_track(journal);
    add_fingerprint_track(journal);
  }
  journal.add<InputTrack>();
  journal.add<CheckpointTrack>();
}

}  // namespace orrery

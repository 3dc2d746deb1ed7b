#include "orrery/run_file/fingerprint.hpp"
#include "orrery/writer/input_track.hpp"
#include "orrery/writer/journal.hpp"
#include "orrery/writer/track_overruns.hpp"
#include "orrery/writer/track_samples.hpp"
#include "orrery/writer/track_streams.hpp"

namespace orrery {

void add_tracks(Journal& journal) {
  if (journal.is_recorded()) {
    add_sample_tracks(journal);
    add_stream_tracks(journal);
    add_overrun_track(journal);
    add_fingerprint_track(journal);
  }
  journal.add<InputTrack>();
}

}  // namespace orrery

#pragma once

namespace orrery {

class Journal;

/// For each stream, a track of its hashes; and one of its records, unless the plan leaves them out.
void add_stream_tracks(Journal& journal);

}  // namespace orrery

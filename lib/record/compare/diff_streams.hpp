#pragma once

#include <string>

#include "orrery/compare/diff_occurrences.hpp"
#include "orrery/compare/diff_pair.hpp"
#include "orrery/run_file/stream_cursor.hpp"

namespace orrery {

/// Finds where each stream first differs: by its records where both files have them, and elsewhere
/// by its hashes.
Result<> compare_streams(const RunPair& runs);

/// "messages of platform", "packets of telemetry"
std::string records_of(const StreamInfo& stream, const StreamCodec& codec);

/// The sentence for a difference in those that only hashes show.
std::string by_hashes(const std::string& records, SimTime time, bool follows_gap);

/// Passes over the bench's own records.
Result<std::optional<StreamRecord>> next_compared(StreamCursor& cursor, const StreamCodec& codec);

/// Its text is the bytes.
std::optional<Occurrence> occurrence_of(const std::optional<StreamRecord>& record);

/// Turns the bytes of two unlike records into texts that show how they differ.
UnlikePair in_words(UnlikePair records, const StreamDecoder& first, const StreamDecoder& second);

/// When the earlier of the two is.
SimTime time_of(const UnlikePair& records);

}  // namespace orrery

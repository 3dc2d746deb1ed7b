#pragma once

#include <optional>
#include <string>

#include "orrery/run_file/run_reader.hpp"

namespace orrery {

/// Appends one record to a block. `previous` is the time of the record before it, or else the
/// block's `first_time`.
void append_record(std::string& block, const StreamInfo& stream, const StreamRecord& record,
                   SimTime previous);

/// Walks the records of one stream whose times lie within a range.
class StreamCursor {
 public:
  /// `stream` is one of the reader's.
  StreamCursor(const RunReader& reader, const RecordedStream& stream, TimeRange range = {})
      : blocks_(reader.blocks(stream.info.name, range)), stream_(&stream.info), range_(range) {}

  /// Nothing after the last. Its bytes are good until the next call.
  Result<std::optional<StreamRecord>> next();

 private:
  BlockCursor blocks_;
  const StreamInfo* stream_;
  TimeRange range_;
  std::string block_;
  std::size_t read_ = 0;  ///< Of its bytes.
  SimTime time_;
};

}  // namespace orrery

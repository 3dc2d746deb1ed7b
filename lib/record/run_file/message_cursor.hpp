#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orrery/mil1553/message.hpp"
#include "orrery/run_file/run_reader.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery {

/// Appends one record of such a stream. `previous` is the time of the block's message before it,
/// or else the block's `first_time`.
void encode_message(const mil1553::Message& message, SimTime previous, std::string& bytes);

/// The ids of the buses whose traffic is in the file.
std::vector<std::string> recorded_buses(const RunInfo& info);

/// Walks the messages of one bus that began within a range of time.
class MessageCursor {
 public:
  MessageCursor(const RunReader& reader, std::string_view bus, TimeRange range = {});

  /// Nothing after the last. `tag` and `taken_by` are not recorded.
  Result<std::optional<mil1553::Message>> next();

 private:
  Result<> load(const Block& block);

  BlockCursor blocks_;
  TimeRange range_;
  std::vector<mil1553::Message> messages_;  ///< Of the present block.
  std::size_t given_ = 0;
};

}  // namespace orrery

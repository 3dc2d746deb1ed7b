#include "orrery/run_file/stream_cursor.hpp"

#include <fmt/core.h>

#include "orrery/core/bytes.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

std::string_view take_record(ByteReader<>& fields, const StreamInfo& stream) {
  if (stream.size_unit == 0) {
    return fields.take_text();
  }
  return fields.take_bytes(stream.header_size +
                           stream.size_unit *
                               load<std::uint8_t>(fields.rest(), stream.header_size - 1));
}

}  // namespace

void append_record(std::string& block, const StreamInfo& stream, const StreamRecord& record,
                   SimTime previous) {
  append_number(block, (record.time - previous).count());
  if (stream.size_unit == 0) {
    append_text(block, record.bytes);
  } else {
    block += record.bytes;
  }
}

Result<std::optional<StreamRecord>> StreamCursor::next() {
  for (;;) {
    while (read_ == block_.size()) {
      auto block = blocks_.next();
      if (!block || !*block) {
        return block.map([](const auto& /*none*/) { return std::optional<StreamRecord>(); });
      }
      block_ = std::move((*block)->data);
      time_ = (*block)->first_time;
      read_ = 0;
    }
    ByteReader fields(std::string_view(block_).substr(read_));
    // It wraps, as a damaged file can hold any two numbers.
    const SimTime time(Duration(static_cast<std::uint64_t>(time_.time_since_epoch().count()) +
                                fields.take<std::uint64_t>()));
    const auto bytes = take_record(fields, *stream_);
    if (fields.failed() || bytes.size() < stream_->header_size) {
      return failure(
          blocks_.reader().damage(fmt::format("a record of {} after {} s is not valid",
                                              printable(stream_->name), format_seconds(time_))));
    }
    read_ = block_.size() - fields.rest().size();
    time_ = time;
    if (range_.contains(time)) {
      return StreamRecord{time, bytes};
    }
  }
}

}  // namespace orrery

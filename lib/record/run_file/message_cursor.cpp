#include "orrery/run_file/message_cursor.hpp"

#include "orrery/core/bytes.hpp"

namespace orrery {
namespace {

namespace message_flag {
constexpr std::uint8_t line_b = 1;
constexpr std::uint8_t rt_to_rt = 2;
constexpr std::uint8_t last_attempt = 4;
}  // namespace message_flag

/// A damaged file can hold any two numbers.
SimTime wrapping_sum(SimTime time, std::uint64_t delay) {
  return SimTime(Duration(static_cast<std::uint64_t>(time.time_since_epoch().count()) + delay));
}

std::optional<mil1553::Message> decode_message(ByteReader<>& fields, SimTime previous) {
  mil1553::Message message;
  message.time = wrapping_sum(previous, fields.take<std::uint64_t>());
  message.end = wrapping_sum(message.time, fields.take<std::uint32_t>());
  for (auto& response : message.response_times) {
    response = Duration(fields.take<std::uint32_t>());
  }
  message.errors = fields.take<std::uint16_t>();
  const auto flags = fields.take<std::uint8_t>();
  message.line = (flags & message_flag::line_b) != 0 ? mil1553::Line::b : mil1553::Line::a;
  message.is_rt_to_rt = (flags & message_flag::rt_to_rt) != 0;
  message.is_last_attempt = (flags & message_flag::last_attempt) != 0;
  message.attempt = fields.take<std::uint8_t>();
  message.size = fields.take<std::uint8_t>();
  if (message.size > mil1553::Message::max_words) {
    return std::nullopt;
  }
  for (auto& word : std::span(message.words).first(message.size)) {
    word = fields.take<std::uint16_t>();
  }
  return fields.failed() ? std::nullopt : std::optional(message);
}

}  // namespace

void encode_message(const mil1553::Message& message, SimTime previous, std::string& bytes) {
  append_number(bytes, (message.time - previous).count());
  for (const auto span :
       {message.end - message.time, message.response_times[0], message.response_times[1]}) {
    append_number(bytes, static_cast<std::uint32_t>(span.count()));
  }
  append_number(bytes, message.errors);
  append_number(bytes, static_cast<std::uint8_t>(
                           (message.line == mil1553::Line::b ? message_flag::line_b : 0) |
                           (message.is_rt_to_rt ? message_flag::rt_to_rt : 0) |
                           (message.is_last_attempt ? message_flag::last_attempt : 0)));
  append_number(bytes, message.attempt);
  append_number(bytes, message.size);
  for (const auto word : std::span(message.words).first(message.size)) {
    append_number(bytes, word);
  }
}

std::vector<std::string> recorded_buses(const RunInfo& info) {
  return info.buses();
}

MessageCursor::MessageCursor(const RunReader& reader, std::string_view bus, TimeRange range)
    : blocks_(reader.blocks(std::string(bus_stream_prefix).append(bus), range)), range_(range) {}

Result<std::optional<mil1553::Message>> MessageCursor::next() {
  while (given_ == messages_.size()) {
    const auto block = blocks_.next();
    if (block && !*block) {
      return std::nullopt;
    }
    const auto loaded = block.and_then([this](const auto& found) { return load(*found); });
    if (!loaded) {
      return failure(loaded.error());
    }
  }
  return messages_[given_++];
}

Result<> MessageCursor::load(const Block& block) {
  messages_.clear();
  given_ = 0;
  auto previous = block.first_time;
  for (ByteReader fields(block.data); !fields.is_at_end();) {
    const auto message = decode_message(fields, previous);
    if (!message) {
      return failure(blocks_.reader().damage("a bus message after " + format_seconds(previous) +
                                             " s is not valid"));
    }
    previous = message->time;
    if (range_.contains(message->time)) {
      messages_.push_back(*message);
    }
  }
  return {};
}

}  // namespace orrery

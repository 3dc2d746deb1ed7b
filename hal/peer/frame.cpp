#include "orrery/peer/frame.hpp"

#include <limits>

namespace orrery::peer {
namespace {

constexpr std::string_view magic = "ORRY";
using Length = std::uint32_t;

}  // namespace

std::optional<FrameHeader> read_header(std::string_view bytes) noexcept {
  if (!bytes.starts_with(magic)) {
    return std::nullopt;
  }
  PayloadReader reader(bytes.substr(magic.size()));
  const FrameHeader header{reader.choice(FrameKind::goodbye), reader.take<Length>()};
  const bool is_sound =
      !reader.failed() && header.kind >= FrameKind::challenge && header.length <= max_payload;
  return is_sound ? std::optional(header) : std::nullopt;
}

std::optional<Frame> read_frame(std::string_view bytes) noexcept {
  const auto header = read_header(bytes);
  if (!header || bytes.size() != header_size + header->length) {
    return std::nullopt;
  }
  return Frame{header->kind, bytes.substr(header_size)};
}

FrameWriter::FrameWriter(std::string& buffer, FrameKind kind)
    : buffer_(buffer), start_(buffer.size()) {
  bytes(magic).choice(kind).number(Length{0});
}

FrameWriter::~FrameWriter() {
  const auto payload = start_ + header_size;
  store(&buffer_[payload - sizeof(Length)], static_cast<Length>(buffer_.size() - payload));
}

FrameWriter& FrameWriter::bytes(std::string_view content) {
  buffer_.append(content);
  return *this;
}

FrameWriter& FrameWriter::text(std::string_view content) {
  append_text<std::uint16_t>(buffer_, fitted(content, std::numeric_limits<std::uint16_t>::max()));
  return *this;
}

FrameWriter& FrameWriter::value(const Value& content) {
  switch (type_of(content)) {
    case ValueType::real:
      return number(std::get<double>(content));
    case ValueType::integer:
      return number(std::get<std::int64_t>(content));
    case ValueType::boolean:
      return choice(std::get<bool>(content));
    case ValueType::text:
      return text(std::get<FixedText>(content).view());
  }
  return *this;
}

FrameWriter& FrameWriter::stamp(const TickStamp& content) {
  return number(content.tick)
      .time(content.time.time_since_epoch())
      .time(content.chain_step)
      .choice(content.intent);
}

FrameWriter& FrameWriter::goodbye(const Goodbye& content) {
  return time(content.time.time_since_epoch()).choice(content.ending).text(content.reason.view());
}

Value PayloadReader::value(ValueType type) noexcept {
  switch (type) {
    case ValueType::real:
      return take<double>();
    case ValueType::integer:
      return take<std::int64_t>();
    case ValueType::boolean:
      return choice(true);
    case ValueType::text:
      break;
  }
  const auto content = text();
  require(content.size() <= FixedText::capacity);
  return FixedText(content);
}

TickStamp PayloadReader::stamp() noexcept {
  const TickStamp content{take<std::int64_t>(), SimTime(time()), time(), choice(Intent::stop)};
  require(content.chain_step > Duration::zero());
  return content;
}

Goodbye PayloadReader::goodbye() noexcept {
  return {SimTime(time()), choice(Ending::failed), FixedText(text())};
}

}  // namespace orrery::peer

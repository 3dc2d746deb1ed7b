#include "orrery/chapter10/reader.hpp"

#include <algorithm>

#include <fcntl.h>
#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/mil1553/timing.hpp"

namespace orrery::chapter10 {
namespace {

using mil1553::Message;
namespace error_bit = mil1553::error_bit;

constexpr std::uint16_t error_bits = error_bit::message | error_bit::format | error_bit::timeout |
                                     error_bit::word_count | error_bit::sync |
                                     error_bit::invalid_word;

/// No time is further than this from zero or from its packet's, so no sum of times overflows.
constexpr Duration horizon = std::chrono::years(10);

/// The values of packet_flag::time_format.
enum class StampFormat : std::uint8_t { chapter4 = 0, ieee1588 = 4, nanoseconds = 8 };

/// The short way round a counter of 48 bits.
Ticks ticks_between(std::uint64_t from, std::uint64_t to) {
  return Ticks(static_cast<std::int64_t>((to - from) << 16U) / (1 << 16));
}

std::optional<std::uint64_t> nanoseconds_of(std::uint64_t stamp, StampFormat format) {
  switch (format) {
    case StampFormat::chapter4:  // Hundredths of a second, microseconds, and a spare word.
      return (stamp >> 32U) * 10'000'000 + (stamp >> 16U & 0xFFFFU) * 1000;
    case StampFormat::ieee1588:
      return (stamp >> 32U) * 1'000'000'000 + (stamp & 0xFFFF'FFFFU);
    case StampFormat::nanoseconds:
      return stamp;
  }
  return std::nullopt;
}

/// `bytes` are a message's header and its words.
Message untimed_message(std::string_view bytes) {
  const auto status = load<std::uint16_t>(bytes, block::status_at);
  const auto words = bytes.substr(block::words_at);
  Message message{
      .response_times = {Ticks(load<std::uint8_t>(bytes, block::gaps_at)),
                         Ticks(load<std::uint8_t>(bytes, block::gaps_at + 1))},
      .line = (status & block::line_b) != 0 ? mil1553::Line::b : mil1553::Line::a,
      .is_rt_to_rt = (status & block::rt_to_rt) != 0,
      .errors = static_cast<std::uint16_t>(status & error_bits),
      .size = static_cast<std::uint8_t>(std::min(words.size() / 2, Message::max_words))};
  std::memcpy(message.words.data(), words.data(), std::size_t{2} * message.size);
  return message;
}

}  // namespace

Result<Reader> Reader::open(const std::filesystem::path& path, DamageHandler on_damage) {
  const auto refuse = [&](const std::string& cause) {
    return failure(fmt::format("cannot read {}: {}", printable(path.string()), cause));
  };
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    return refuse(errno_text());
  }
  Scanner scanner(std::move(file), std::move(on_damage));
  if (const auto begun = scanner.begin(); !begun) {
    return refuse(begun.error().message);
  }
  return Reader(std::move(scanner));
}

std::optional<Record> Reader::next() {
  while (messages_left_ > 0 || !rest_.empty() || next_packet()) {
    if (auto record = take_message()) {
      return record;
    }
  }
  return std::nullopt;
}

/// Goes on to the next packet that has messages.
bool Reader::next_packet() {
  while (const auto packet = scanner_.next()) {
    packet_ = *packet;
    const auto& header = packet_.header;
    ++packets_[header.type];
    if (header.has(packet_flag::overflow)) {
      scanner_.report({Damage::Kind::overflow, packet_.offset});
    }
    if (header.type == PacketType::setup) {
      ++setups_;
    } else if (header.type == PacketType::time) {
      follow_counter();
      if (const auto date = read_date(packet_.data)) {
        date_at_zero_ = Date{date->time - *counter_, date->has_year};
      }
    } else if (header.type == PacketType::mil1553) {
      follow_counter();
      follow_sequence();
      begin_messages();
      if (messages_left_ > 0 || !rest_.empty()) {
        return true;
      }
    }
  }
  return false;
}

void Reader::follow_counter() {
  const Ticks stated(packet_.header.counter);
  const auto carried =
      counter_ ? *counter_ + ticks_between(counter_->count(), stated.count()) : stated;
  counter_ = abs(carried) < horizon ? carried : stated;
}

void Reader::follow_sequence() {
  const auto number = packet_.header.sequence;
  const auto breaks = [&] { return scanner_.damages() + setups_; };
  auto& last = sequences_.try_emplace(packet_.header.channel, Sequence{number, 0}).first->second;
  // Some writers never count.
  if (static_cast<std::uint8_t>(number - last.number) > 1 && last.breaks == breaks()) {
    scanner_.report({Damage::Kind::missing, packet_.offset});
  }
  last = {number, breaks()};
}

void Reader::begin_messages() {
  if (packet_.data.size() < block::first) {
    report_malformed(packet_.data);
    return;
  }
  const auto word = load<std::uint32_t>(packet_.data, 0);
  messages_left_ = word & block::count_mask;
  tag_ = static_cast<block::Tag>(word >> block::tag_shift);
  rest_ = packet_.data.substr(block::first);
}

/// Takes one message's bytes at least, even if they make no message.
std::optional<Record> Reader::take_message() {
  const std::size_t length =
      rest_.size() < block::words_at ? 0 : load<std::uint16_t>(rest_, block::length_at);
  if (messages_left_ == 0 || block::words_at + length > rest_.size()) {
    messages_left_ = 0;
    report_malformed(std::exchange(rest_, {}));
    return std::nullopt;
  }
  const auto bytes = rest_.substr(0, block::words_at + length);
  rest_.remove_prefix(bytes.size());
  --messages_left_;

  Record record{packet_.header.channel, untimed_message(bytes)};
  if (length < 2 || !set_time(record, load<std::uint64_t>(bytes, 0))) {
    report_malformed(bytes);
    return std::nullopt;
  }
  if (const auto kept = std::size_t{2} * record.message.size; kept < length) {
    record.message.errors |= error_bit::message | error_bit::word_count;
    report_malformed(bytes.substr(block::words_at + kept));
  }
  return record;
}

bool Reader::set_time(Record& record, std::uint64_t stamp) {
  const auto& header = packet_.header;
  auto date_at_zero = date_at_zero_;
  Duration after_packet = ticks_between(header.counter, stamp);
  if (header.has(packet_flag::secondary_stamps)) {
    // A packet's own times are those of its first message.
    const auto format = static_cast<StampFormat>(header.flags & packet_flag::time_format);
    const auto own = nanoseconds_of(stamp, format);
    const auto first = nanoseconds_of(
        packet_.secondary_time.value_or(load<std::uint64_t>(packet_.data, block::first)), format);
    after_packet = own && first ? Duration(static_cast<std::int64_t>(*own - *first)) : horizon;
    if (after_packet >= horizon || after_packet <= -horizon) {
      return false;
    }
    if (format == StampFormat::ieee1588) {
      date_at_zero = Date{ZuluTime(Duration(*first)) - *counter_};
    }
  }

  auto& message = record.message;
  const auto length = mil1553::duration_of(message);
  message.time = SimTime(*counter_ + after_packet);
  if (tag_ == block::Tag::last_bit) {
    message.time -= length;
  } else if (tag_ == block::Tag::end_of_command) {
    message.time -= mil1553::word_time;
  }
  message.end = message.time + length;
  if (date_at_zero) {
    record.date = {date_at_zero->time + message.time.time_since_epoch(), date_at_zero->has_year};
  }
  return true;
}

/// `part` lies in the packet's data.
void Reader::report_malformed(std::string_view part) {
  const auto at = packet_.header.data_offset() + (part.data() - packet_.data.data());
  scanner_.report({Damage::Kind::malformed, packet_.offset + at, part.size()});
}

}  // namespace orrery::chapter10

#include "orrery/chapter10/writer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::chapter10 {
namespace {

using std::chrono::seconds;

constexpr std::size_t max_trailer_size = 3 + 4;  ///< Filler and checksum.
constexpr std::size_t setup_capacity = 1024;
constexpr std::uint32_t edition_of_2007 = 7;

/// When time leaps further than this, the seconds in between get no time packets.
constexpr seconds max_leap{60};

/// The TMATS attributes of Chapter 9. Each ends with a semicolon, which no value may hold.
std::string setup_text(std::string_view bus_name) {
  std::string name(fitted(bus_name, 32));
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c > '~' || c == ';' || c == ':'; }, '_');
  std::string text;
  for (const char c : fmt::format(
           R"(G\PN:Orrery;G\106:07;G\DSI\N:1;G\DSI-1:Orrery;G\DST-1:OTH;)"
           R"(R-1\ID:Orrery;R-1\RID:Orrery;R-1\R1:{0};R-1\N:2;R-1\NSB:0;R-1\EV\E:F;R-1\IDX\E:F;)"
           R"(R-1\DSI-1:Time;R-1\TK1-1:{1};R-1\CHE-1:T;R-1\CDT-1:TIMEIN;)"
           R"(R-1\TTF-1:1;R-1\TFMT-1:I;R-1\TSRC-1:I;)"
           R"(R-1\DSI-2:{0};R-1\TK1-2:{2};R-1\CHE-2:T;R-1\CDT-2:1553IN;R-1\CDLN-2:{0};R-1\BTF-2:1;)"
           R"(B-1\DLN:{0};B-1\NBS\N:1;B-1\BID-1:00000000;B-1\BNA-1:{0};B-1\BT-1:1553;)",
           name, Writer::time_channel, Writer::bus_channel)) {
    text += c;
    text += c == ';' ? "\r\n" : "";
  }
  return text;
}

std::uint8_t gap_of(Duration response) {
  return static_cast<std::uint8_t>(
      std::clamp<std::int64_t>(floor<Ticks>(response).count(), 0, 255));
}

}  // namespace

Writer::Draft::Draft(std::uint16_t channel, PacketType type, std::size_t capacity)
    : header{.channel = channel, .type = type}, bytes(capacity) {}

char* Writer::Draft::extend(std::size_t more) noexcept {
  return &bytes[std::exchange(size, size + more)];
}

Writer::Writer(std::string_view bus_name, ZuluTime epoch, Sink sink)
    : sink_(std::move(sink)),
      epoch_(floor<Ticks>(epoch.time_since_epoch())),
      setup_(0, PacketType::setup, setup_capacity),
      time_(time_channel, PacketType::time, header_size + 12 + max_trailer_size),
      traffic_(bus_channel, PacketType::mil1553, max_size) {
  const auto text = setup_text(bus_name);
  store(setup_.extend(4), edition_of_2007);
  text.copy(setup_.extend(text.size()), text.size());
}

void Writer::add(const mil1553::Message& message) {
  advance(message.time);
  const auto time = floor<Ticks>(message.time.time_since_epoch());
  const auto length = static_cast<std::uint16_t>(2 * message.size);
  if (traffic_.size + block::words_at + length + max_trailer_size > max_size) {
    flush();
  }
  if (messages_++ == 0) {
    oldest_ = time;
    traffic_.extend(block::first);
  }
  char* const place = traffic_.extend(block::words_at + length);
  store(place, static_cast<std::uint64_t>(time.count()) << 16U >> 16U);
  store(place + block::status_at,
        static_cast<std::uint16_t>(message.errors | (message.is_rt_to_rt ? block::rt_to_rt : 0) |
                                   (message.line == mil1553::Line::b ? block::line_b : 0)));
  store(place + block::gaps_at, gap_of(message.response_times[0]));
  store(place + block::gaps_at + 1, gap_of(message.response_times[1]));
  store(place + block::length_at, length);
  std::memcpy(place + block::words_at, message.words.data(), length);
}

void Writer::note_loss() {
  flush();
  has_dropped_ = true;
}

void Writer::advance(SimTime now) {
  const auto time = floor<Ticks>(now.time_since_epoch());
  const auto date = epoch_ + time;
  if (!next_second_) {
    begin(time);
  }
  if (time - oldest_ >= floor<Ticks>(max_age) || date >= *next_second_) {
    flush();
  }
  if (date - *next_second_ > max_leap) {
    next_second_ = floor<seconds>(date);
  }
  for (; *next_second_ <= date; ++*next_second_) {
    write_time(*next_second_);
  }
}

void Writer::flush() {
  if (messages_ > 0) {
    store(&traffic_.bytes[header_size],
          static_cast<std::uint32_t>(messages_) | static_cast<std::uint32_t>(block::Tag::first_bit)
                                                      << block::tag_shift);
    send(traffic_, oldest_, std::exchange(messages_, 0));
  }
}

void Writer::finish() {
  flush();
  if (has_dropped_) {
    write_time((*next_second_)++);
  }
}

/// A time packet has to come before any message.
void Writer::begin(Ticks now) {
  const auto date = ceil<Centiseconds>(epoch_ + now);
  next_second_ = floor<seconds>(date) + seconds(1);
  send(setup_, now);
  write_time(date);
}

void Writer::write_time(Centiseconds date) {
  const auto data = write_date(date);
  std::ranges::copy(data, time_.extend(data.size()));
  send(time_, date - epoch_);
}

void Writer::send(Draft& draft, Ticks time, std::size_t messages) {
  auto& header = draft.header;
  header.data_size = static_cast<std::uint32_t>(draft.size - header_size);
  const auto filler = (4 - draft.size % 4) % 4;
  std::fill_n(draft.extend(filler), filler, 0);
  const auto checksum = checksum_of({&draft.bytes[header_size], draft.size - header_size}, 4);
  store(draft.extend(4), checksum);

  header.packet_size = static_cast<std::uint32_t>(std::exchange(draft.size, header_size));
  header.flags = packet_flag::checksum | (has_dropped_ ? packet_flag::overflow : 0);
  header.counter = time.count();
  header.write(draft.bytes.data());
  has_dropped_ = !sink_({draft.bytes.data(), header.packet_size}, messages);
  ++header.sequence;
}

}  // namespace orrery::chapter10

#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "orrery/chapter10/date.hpp"
#include "orrery/mil1553/message.hpp"

namespace orrery::chapter10 {

/// Makes a recording of one bus: a setup record, a time packet each second, and the messages.
/// The counter is simulation time. Only the constructor allocates.
class Writer {
 public:
  static constexpr std::uint16_t time_channel = 1;
  static constexpr std::uint16_t bus_channel = 2;
  static constexpr std::size_t max_size = std::size_t{32} << 10U;  ///< Of a packet.
  static constexpr Duration max_age = std::chrono::milliseconds(100);

  /// Is given each packet, and the number of messages in it. If it returns false the packet is
  /// dropped, and the next one is flagged for overflow.
  using Sink = std::function<bool(std::string_view packet, std::size_t messages)>;

  /// `epoch` is the date at simulation time zero. Nothing is written yet.
  Writer(std::string_view bus_name, ZuluTime epoch, Sink sink);

  /// Messages come in the order of their times.
  void add(const mil1553::Message& message);

  /// Messages are missing after those so far: the next packet is flagged for overflow.
  void note_loss();

  /// Writes the packets that are due by `now`.
  void advance(SimTime now);

  /// Writes the messages that it holds.
  void flush();

  /// As flush(); and if the last packet was dropped, writes one more to say so.
  void finish();

 private:
  /// One channel's packet in the making.
  struct Draft {
    Draft(std::uint16_t channel, PacketType type, std::size_t capacity);

    char* extend(std::size_t more) noexcept;

    Header header;
    std::vector<char> bytes;
    std::size_t size = header_size;
  };

  void begin(Ticks now);
  void write_time(Centiseconds date);
  void send(Draft& draft, Ticks time, std::size_t messages = 0);

  Sink sink_;
  Ticks epoch_;
  Draft setup_;
  Draft time_;
  Draft traffic_;
  std::size_t messages_ = 0;  ///< In `traffic_`.
  Ticks oldest_{};            ///< The time of the first of them.
  std::optional<std::chrono::seconds> next_second_;
  bool has_dropped_ = false;
};

}  // namespace orrery::chapter10

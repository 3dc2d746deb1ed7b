#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "orrery/chapter10/date.hpp"
#include "orrery/chapter10/scanner.hpp"
#include "orrery/mil1553/message.hpp"

namespace orrery::chapter10 {

struct Record {
  std::uint16_t channel = 0;
  /// Its times are the recorder's counter, and it ends with its last word. A recording does not
  /// say which messages are retries.
  mil1553::Message message{};
  std::optional<Date> date{};  ///< Of `message.time`, once the file has told the time.
};

/// Reads the MIL-STD-1553 messages of any recorder's file, in the order in which they lie there.
class Reader {
 public:
  /// Fails if the file cannot be read, or is no recording.
  static Result<Reader> open(const std::filesystem::path& path, DamageHandler on_damage);

  std::optional<Record> next();

  /// How many whole packets there have been, by their type.
  [[nodiscard]] const std::map<PacketType, std::uint64_t>& packets() const { return packets_; }

 private:
  struct Sequence {
    std::uint8_t number;
    std::uint64_t breaks;  ///< Damage and new setup records explain a jump.
  };

  explicit Reader(Scanner scanner) : scanner_(std::move(scanner)) {}

  bool next_packet();
  void follow_counter();
  void follow_sequence();
  void begin_messages();
  std::optional<Record> take_message();
  bool set_time(Record& record, std::uint64_t stamp);
  void report_malformed(std::string_view part);

  Scanner scanner_;
  std::map<PacketType, std::uint64_t> packets_;
  std::map<std::uint16_t, Sequence> sequences_;
  std::uint64_t setups_ = 0;
  std::optional<Date> date_at_zero_;
  std::optional<Ticks> counter_;  ///< The packet's, carried on past 48 bits.

  Packet packet_;
  std::string_view rest_;  ///< Its messages that are still to come.
  std::uint32_t messages_left_ = 0;
  block::Tag tag_{};
};

}  // namespace orrery::chapter10

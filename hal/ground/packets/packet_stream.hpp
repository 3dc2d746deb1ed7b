#pragma once

#include "orrery/mission/decoder.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/sim/stream.hpp"

namespace orrery {

/// What reads any stream of packets.
const StreamCodec& packet_codec();

/// The packets that a database has been tried on, with their values. It needs no database to be
/// read: its setup has the names.
///
/// A record has the direction, the outcome, its flags (1 byte each), the number of its kind, the
/// packet's size and that of its values (4 each). Each value has its column's number (4), and a
/// word, or a length (4) and bytes. The packet comes last.
class PacketStream final : public Stream {
 public:
  /// Something that a packet can hold.
  struct Column {
    enum class Shape : std::uint8_t { port, single, list };

    std::string name;
    Shape shape = Shape::port;
    ValueType type = ValueType::real;
    bool is_blob = false;
    std::string unit{};
    Labels labels{};
  };

  struct Kind {
    std::string name;
    mission::Direction direction;
    std::vector<std::uint32_t> columns{};
  };

  struct Contents {
    std::vector<Kind> kinds;
    std::vector<Column> columns;
  };

  PacketStream(const std::string& bus_id, Contents contents);

  /// `kind` is nothing for a packet that is unknown.
  void begin_record(mission::Direction way, mission::Outcome outcome,
                    std::optional<std::size_t> kind) noexcept;
  void add_value(std::uint32_t column, Word word) noexcept;
  void add_value(std::uint32_t column, std::string_view bytes) noexcept;
  /// One of the values without ports is missing, so the record is to show none of them.
  void drop_items() noexcept { is_cut_ = true; }
  void end_record(SimTime time, std::string_view packet, bool has_odd_value) noexcept;

  [[nodiscard]] std::vector<FieldValue::Object> kinds(const StreamFilter& filter) const override;

 private:
  [[nodiscard]] std::string setup() const override;
  bool begin_value(std::uint32_t column, std::size_t size) noexcept;

  Contents contents_;
  std::string record_;
  std::size_t room_for_ports_ = 0;  ///< What other values have to leave.
  bool is_cut_ = false;
};

}  // namespace orrery

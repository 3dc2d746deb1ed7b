#pragma once

#include "daemon/cli/decode_report.hpp"
#include "daemon/cli/value_text.hpp"
#include "orrery/mission/contents.hpp"

namespace orrery {

/// Words decoded packets, in the form of a report. It is written for speed: a file has millions.
class PacketItems {
 public:
  struct Packet {
    std::size_t kind;
    std::uint64_t offset;
    std::string_view bytes;
    const mission::Decoded& decoded;
  };

  /// For CSV it appends the headings.
  PacketItems(const mission::Database& database, mission::Decoder& decoder, DecodeReport& report);

  /// The decoder's last packet.
  void append(const Packet& packet);

 private:
  using Readings = std::vector<const mission::Reading*>;

  /// A field of a kind of packet.
  struct Part {
    const mission::Parameter* parameter;
    mission::Field field;
    std::string key;          ///< What stands before its value, from the comma on.
    bool is_plain;            ///< Its value is always its raw value.
    std::size_t column = 0;   ///< Its first in CSV.
    std::size_t columns = 1;  ///< A short list has one for each item.
  };

  struct Shape {
    std::string name;  ///< In the report's notation.
    std::vector<Part> parts{};
    bool is_plain = true;
    bool has_limits = false;
  };

  Shape& shape_of(std::size_t kind);
  void append_headings();
  [[nodiscard]] Readings& readings_of(const Part& part) {
    return readings_[index_of(part.field.parameter)];
  }

  void append_json(const Packet& packet, const Shape& shape);
  void append_cells(const Packet& packet, const Shape& shape);
  void append_words(const Packet& packet, const Shape& shape);
  void append_object(const Shape& shape, bool is_raw);
  void append_limits(const Shape& shape);
  void append_out_of_range(const Shape& shape);
  [[nodiscard]] bool is_out_of_range(const Part& part);
  [[nodiscard]] const mission::Limit* broken_limit(const Part& part);

  void append_all(TextBuffer& text, const Part& part, bool is_raw, Notation notation);
  void append_one(TextBuffer& text, const Part& part, const mission::Reading& reading, bool is_raw,
                  Notation notation);
  void append_bytes(TextBuffer& text, const Part& part, const mission::Reading& reading,
                    Notation notation);

  const mission::Database& database_;
  mission::Decoder& decoder_;
  DecodeReport& report_;
  TextBuffer& text_;
  std::vector<std::optional<Shape>> shapes_;  ///< By kind, made when they are first needed.
  std::vector<Readings> readings_;            ///< By parameter.
  std::size_t columns_ = 0;
  TextBuffer cell_;
};

}  // namespace orrery

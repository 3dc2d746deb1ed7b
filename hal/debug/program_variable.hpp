#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/result.hpp"

namespace orrery {

enum class ByteOrder : std::uint8_t { little, big, unknown };

/// How the bytes of a variable, or of a part of one, are to be read.
struct DataType {
  enum class Kind : std::uint8_t {
    bytes,  ///< Nothing more is known.
    signed_integer,
    unsigned_integer,  ///< A pointer too.
    boolean,
    real,
    text,  ///< An array of plain `char`.
    array,
    structure,  ///< A union or a class too.
  };

  Kind kind = Kind::bytes;
  std::string name{};  ///< As the program spells it: "uint16_t[4]".
  std::uint64_t size = 0;
  ByteOrder order = ByteOrder::little;  ///< A structure may have another than its processor.

  /// Of a bit-field, which has `size` bytes around it. They count from the first byte's lowest bit
  /// in little-endian order, and from its highest in big-endian order.
  std::uint8_t first_bit = 0;
  std::uint8_t bits = 0;

  /// A structure's members, or the one element of an array or a text.
  std::vector<DataType> parts{};
  std::string member{};      ///< Its name in the structure that it is a part of.
  std::uint64_t offset = 0;  ///< Likewise.

  /// How many elements an array or a text has.
  [[nodiscard]] std::uint64_t count() const {
    return parts.front().size == 0 ? 0 : size / parts.front().size;
  }
};

/// A global or static variable of a flight program, or a member or an element of one.
struct ProgramVariable {
  std::uint64_t address = 0;
  DataType type{};
  /// The address is only its place in a Linux program's file, as the program is not running.
  bool is_unplaced = false;

  /// The part that `path` leads to, such as ".axes[2].rate". `name` is for the error.
  [[nodiscard]] Result<ProgramVariable> select(std::string name, std::string_view path) const;

  /// The same bytes as a number of that type, such as "uint16", or as an array of such numbers.
  [[nodiscard]] Result<ProgramVariable> viewed_as(std::string_view type_name) const;
};

/// The value of an integer of up to 64 bits, or the bits of a real. A sign is extended.
std::uint64_t integer_in(std::span<const std::byte> bytes, const DataType& type);

}  // namespace orrery

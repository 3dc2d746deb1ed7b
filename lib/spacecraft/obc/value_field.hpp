#pragma once

#include <optional>

#include "orrery/data/slot_table.hpp"
#include "orrery/layout/encoding.hpp"
#include "orrery/pus/fields.hpp"

namespace orrery::obc {

/// How a packet carries an on-board parameter: in the low bits of whole bytes.
struct ValueField {
  /// By the SRDB's raw type. Without one, a float is an IEEE double, an int has 64 bits, and a bool
  /// one byte.
  static ValueField of(const Slot& slot);

  [[nodiscard]] std::size_t size() const noexcept { return (encoding.width + 7) / 8; }

  /// False if the value does not fit. The nearest that does is then put.
  [[nodiscard]] bool put(pus::Packet& packet, const Value& value) const noexcept;

  /// Nothing if a bit above the raw value is set. What is no whole number stays a float.
  std::optional<Value> take(pus::FieldReader& fields) const noexcept;

  ValueType type = ValueType::real;
  Encoding encoding{};  ///< Its values are in the port's unit.
};

}  // namespace orrery::obc

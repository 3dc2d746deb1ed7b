#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "orrery/core/labels.hpp"
#include "orrery/data/value.hpp"

namespace orrery {

enum class PortDirection : std::uint8_t {
  in,     ///< Set by wires and commands.
  out,    ///< Written by the model.
  state,  ///< Written by the model, readable and saved, but not for wiring.
};

inline constexpr std::array<std::string_view, 3> port_direction_names{"in", "out", "state"};

struct PortDefinition {
  std::string name;
  PortDirection direction = PortDirection::out;
  ValueType type = ValueType::real;
  std::string unit;
  /// What an integer port can hold, where the model keeps it in fewer than 64 bits. Of a text port,
  /// `most` is the number of bytes.
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  /// The range that the model declares for a float port. A value beyond it still arrives.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  std::string unit_definition{};  ///< As in UnitOfMeasure.
  bool is_difference = false;     ///< Likewise.
  Labels labels{};                ///< Of its whole values.
};

}  // namespace orrery

#pragma once

#include "orrery/bus/bus_plan.hpp"
#include "orrery/config/node.hpp"

namespace orrery::mil1553 {

/// An item of a bus's `mappings`, or nothing if too little of it can be read.
std::optional<ParameterMapping> read_mapping(const Node& node);

/// An item of a frame table's `messages`, likewise.
std::optional<MessagePlan> read_message(const Node& node);

template <class T = unsigned>
std::optional<T> read_count(const Node& node, std::int64_t least, std::int64_t most) {
  const auto number = node.integer(least, most);
  return number ? std::optional(static_cast<T>(*number)) : std::nullopt;
}

template <class Enum>
std::optional<Enum> read_enum(const Node& node, std::span<const std::string_view> names) {
  const auto index = node.choice(names);
  return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
}

inline std::optional<std::uint8_t> read_retries(const Node& node) {
  return read_count<std::uint8_t>(node, 0, 7);
}

}  // namespace orrery::mil1553

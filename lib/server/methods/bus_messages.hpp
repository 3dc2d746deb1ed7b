#pragma once

#include <array>
#include <string_view>

#include "orrery/mil1553/message.hpp"
#include "orrery/rpc/json.hpp"

// How MIL-STD-1553 messages are shown, live or from a recording.
namespace orrery {

class Mil1553Bus;

/// In the order of mil1553::Format.
inline constexpr std::array<std::string_view, 10> message_format_names{
    "bc_to_rt",     "rt_to_bc",  "rt_to_rt",           "mode",           "mode_transmit",
    "mode_receive", "broadcast", "broadcast_rt_to_rt", "broadcast_mode", "broadcast_mode_receive"};

/// `{time, end, line, format, commands, statuses, data, errors}`
Json message_json(const mil1553::Message& message);

/// The words that `line`, `format`, `errors` and a status's `flags` can hold, a list for each.
Json message_vocabulary();

/// Adds `values` and `units`, by the names of the parameters that the bus maps into the message.
void add_mapped_values(Json& json, const mil1553::Message& message, const Mil1553Bus& bus);

}  // namespace orrery

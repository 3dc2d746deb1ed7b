#pragma once

#include "daemon/cli/subcommand.hpp"
#include "orrery/mission/encoder.hpp"
#include "orrery/rpc/json.hpp"

// What the commands for a database read and print alike. A wrong argument is thrown as an RpcError.
namespace orrery {

inline constexpr Argument crc_argument{
    "--crc", Argument::Count::optional,
    "Where a packet has its CRC: none, appended or last_field. By default as the database says",
    "PLACE"};

/// The XTCE file or the MIB folder of --database.
mission::Database mission_database_of(const Arguments& arguments);

std::optional<mission::PacketCrc> packet_crc_of(const Arguments& arguments);

/// Zero if the option is not given.
std::size_t number_up_to(std::size_t most, std::string_view option, const Arguments& arguments);

/// From NAME=VALUE. A name that is repeated makes a list.
mission::Arguments named_values(const std::vector<std::string>& words);

/// With its arguments, for people.
std::string describe_command(const Json& command);
std::string describe_commands(const Json& list);

}  // namespace orrery

#pragma once

#include "daemon/cli/subcommand.hpp"
#include "orrery/mission/database.hpp"

// What `orrery decode` and `orrery encode` read alike. A wrong argument is thrown as an RpcError.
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

}  // namespace orrery

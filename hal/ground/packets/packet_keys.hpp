#pragma once

#include "orrery/network/network.hpp"
#include "orrery/packets/command_route.hpp"

namespace orrery {

/// Whether the bus's `database` is there, and is XTCE or a MIB.
bool has_packet_database(Mapping& entry);

/// Reads a bus's `database`, if it has one, and the keys that go with it.
void read_packet_database(BusKeys& keys, Network& network);

/// The same for a network whose frames are whole packets, and that has its own way for
/// telecommands.
void read_packet_database(BusKeys& keys, Network& network, CommandRoute& route);

}  // namespace orrery

#pragma once

#include "orrery/mission/database.hpp"
#include "orrery/obc/packet_services.hpp"

namespace orrery::obc {

/// The OBC's telemetry and telecommands, with the housekeeping structures that it has now. For
/// loading only, once the services are bound.
mission::Database describe_packets(const PacketServices& services);

}  // namespace orrery::obc

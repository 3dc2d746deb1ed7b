#pragma once

#include <string>
#include <vector>

#include "orrery/config/node.hpp"

namespace orrery {

/// Where DDS looks for the other side. As it stands, it stays on loopback.
struct DdsSettings {
  int domain = 0;
  std::string interface = "127.0.0.1";  ///< A name, or an IPv4 address of this host.
  std::vector<std::string> peers{};     ///< Other hosts where the master may be.

  /// How long a master listens for another of its session before it opens.
  Duration rival_search = std::chrono::milliseconds(250);
};

/// Reads `bench.dds`. Whether the interface and the peers exist is not asked yet.
DdsSettings read_dds_settings(Mapping& bench);

}  // namespace orrery

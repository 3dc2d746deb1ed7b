#pragma once

#include <map>
#include <memory>

#include "orrery/config/node.hpp"
#include "orrery/mission/encoder.hpp"
#include "orrery/packets/packet_channel.hpp"

namespace orrery {

/// What a scenario says about a bus's database. The nodes are for loading only.
struct PacketPlan {
  using Entries = std::vector<std::pair<std::string, Node>>;

  struct Sent {
    mission::ContainerId packet;
    Node key;
    std::optional<Duration> period{};
  };

  /// What Orrery does when a packet has arrived.
  struct Reaction {
    mission::ContainerId cause;
    std::vector<mission::ContainerId> replies{};
    std::vector<Node> calls{};
    Entries settings{};  ///< The models' ports, each with a value.
  };

  /// A telecommand of the scenario's own.
  struct Scheduled {
    SimTime time;
    mission::ContainerId command;
    std::string bytes;  ///< As the database gives them.
    mission::Finish finish;
  };

  Node key;
  const PortNameReader* port_name;
  std::shared_ptr<const mission::Database> database;
  Carriage carriage{};
  std::optional<mission::ContainerId> root{};
  std::optional<mission::PacketCrc> crc{};
  std::map<std::string, Node> ports{};
  std::map<mission::ContainerId, Duration> periods{};  ///< Also of those that others send.
  std::vector<Sent> sent{};
  std::vector<Reaction> reactions{};
  std::vector<Scheduled> schedule{};  ///< By time.
};

}  // namespace orrery

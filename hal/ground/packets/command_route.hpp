#pragma once

#include <map>

#include "orrery/mission/database.hpp"
#include "orrery/mission/encoder.hpp"
#include "orrery/sim/input.hpp"

namespace orrery {

struct Carriage;

/// Where an operator's telecommands enter: a bus with a database, the ground link or the demo's
/// TTC.
struct CommandRoute {
  /// The input that brings it these bytes, of which there are at most Uplink::capacity.
  [[nodiscard]] Uplink uplink(std::string_view packet) const noexcept;

  /// For the one thread that builds telecommands for operators.
  std::uint16_t next_sequence(std::uint16_t apid) {
    return sequences[has_one_sequence ? 0 : apid]++;
  }

  std::string id;
  ServiceId receiver;  ///< A service that has a PacketReceiver.
  std::shared_ptr<const mission::Database> database{};
  std::optional<mission::PacketCrc> crc{};  ///< In place of what the database says.
  const Carriage* carriage = nullptr;       ///< On a bus.
  /// All APIDs share a count, so that it alone tells which request a report is about.
  bool has_one_sequence = false;
  std::map<std::uint16_t, std::uint16_t> sequences{};
};

/// For loading only.
CommandRoute& add_command_route(Simulation& simulation, CommandRoute route);

/// For any thread, once loading has ended.
std::vector<CommandRoute*> command_routes(const Simulation& simulation);

/// The one of that id. Without an id: the ground link, or else the only one.
Result<CommandRoute*> find_command_route(const Simulation& simulation, std::string_view id = {});

}  // namespace orrery

#include "orrery/packets/command_route.hpp"

#include "orrery/core/text.hpp"

namespace orrery {

Uplink CommandRoute::uplink(std::string_view packet) const noexcept {
  Uplink input{receiver, static_cast<std::uint32_t>(packet.size())};
  std::ranges::copy(packet, input.bytes.begin());
  return input;
}

CommandRoute& add_command_route(Simulation& simulation, CommandRoute route) {
  auto& kept = simulation.shared_by<CommandRoute>(route.id);
  return kept = std::move(route);
}

std::vector<CommandRoute*> command_routes(const Simulation& simulation) {
  std::vector<CommandRoute*> routes;
  for (const auto& [key, shared] : simulation.shared_by_file) {
    if (key.first == typeid(CommandRoute)) {
      routes.push_back(static_cast<CommandRoute*>(shared.get()));
    }
  }
  return routes;
}

Result<CommandRoute*> find_command_route(const Simulation& simulation, std::string_view id) {
  const auto routes = command_routes(simulation);
  std::vector<std::string> ids;
  for (auto* route : routes) {
    if (route->id == (id.empty() ? "ground" : id) || (id.empty() && routes.size() == 1)) {
      return route;
    }
    ids.push_back(route->id);
  }
  if (routes.empty()) {
    return failure(
        "the scenario has no way for telecommands; give it `ground`, a bus with an XTCE or MIB "
        "`database`, or equipment of the models obc and ttc");
  }
  return failure((id.empty() ? "say which link the telecommand takes"
                             : "telecommands cannot take " + quoted(id)) +
                 "; there are " + some_of(ids));
}

}  // namespace orrery

#include "orrery/control/real_terminals.hpp"

#include <fmt/core.h>

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/core/text.hpp"

namespace orrery::checks {
namespace {

/// A port of a model, and the real terminal that has it instead.
struct ReplacedPort {
  const Slot* slot;
  std::string terminal;  ///< "platform.rt5"
};

std::vector<ReplacedPort> replaced_ports(const Simulation& simulation) {
  std::vector<ReplacedPort> ports;
  for (const auto* any_bus : simulation.buses) {
    const auto bus = Mil1553Bus::find(simulation, any_bus->model_id());
    if (!bus) {
      continue;
    }
    const auto add = [&](unsigned rt, const std::string& name, bool is_input) {
      if (!mil1553::holds((*bus)->real_terminals(), rt)) {
        return;
      }
      const auto terminal = fmt::format("{}.rt{}", any_bus->model_id(), rt);
      if (const auto command = simulation.commands.find(name); command && is_input) {
        ports.push_back({&simulation.commands.slot(*command), terminal});
      } else if (const auto output = simulation.parameters.find(name)) {
        ports.push_back({&simulation.parameters.slots()[index_of(*output)], terminal});
      }
    };
    for (const auto& mapping : (*bus)->plan().mappings) {
      add(mapping.rt, mapping.parameter, mapping.direction == mil1553::Direction::bc_to_rt);
      if (mapping.to) {
        add(mapping.to->rt, mapping.to->parameter, true);
      }
    }
  }
  return ports;
}

Result<> check_not_replaced(std::string_view model_id, const std::string& name,
                            const std::vector<ReplacedPort>& ports) {
  for (const auto& [slot, terminal] : ports) {
    if (slot->model_id == model_id) {
      return failure(fmt::format(
          "{} is a port of the model {}, but on this bench the real {} has taken its place; only "
          "what goes over the bus reaches that, or comes from it",
          quoted(name), model_id, terminal));
    }
  }
  return {};
}

}  // namespace

Result<Probe> find_in_unit_under_test(const Simulation& simulation, const std::string& name) {
  const auto ports = replaced_ports(simulation);
  for (const auto& [slot, terminal] : ports) {
    if (slot->port.name == name && slot->port.direction != PortDirection::in) {
      return Probe::find(simulation, fmt::format("{}.{}", terminal, name));
    }
  }
  return Probe::find(simulation, name).and_then([&](const Probe& probe) {
    return check_not_replaced(probe.slot->model_id, name, ports).map([&] { return probe; });
  });
}

Result<> check_fault_reaches_unit(const Simulation& simulation, const std::string& target) {
  // A target that is not a port's name is EQUIPMENT.PORT, or on a bus.
  const auto probe = Probe::find(simulation, target);
  return check_not_replaced(probe ? probe->slot->model_id : target.substr(0, target.find('.')),
                            target, replaced_ports(simulation));
}

}  // namespace orrery::checks

#include "orrery/checks/real_units.hpp"

#include <fmt/core.h>

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/core/text.hpp"
#include "orrery/obc/ttc_equipment.hpp"

namespace orrery::checks {
namespace {

/// What the bench has in place of simulated parts, each as "platform.rt5" or "controller of
/// platform".
struct RealUnits {
  explicit RealUnits(const Simulation& simulation) {
    for (const auto* any_bus : simulation.buses) {
      if (const auto bus = Mil1553Bus::find(simulation, any_bus->model_id())) {
        add_terminals(simulation, **bus);
        add_controller(simulation, **bus);
      }
    }
  }

  void add_terminals(const Simulation& simulation, const Mil1553Bus& bus) {
    const auto add = [&](unsigned rt, const std::string& name, bool is_input) {
      if (!mil1553::holds(bus.real_terminals(), rt) || name.empty()) {
        return;
      }
      const auto terminal = fmt::format("{}.rt{}", bus.model_id(), rt);
      if (is_input) {
        for (const auto input :
             simulation.wiring.find_ports(name).value_or(std::vector<InputId>())) {
          of_model[Probe::of(simulation, input).slot->model_id] = terminal;
        }
      } else if (const auto output = simulation.wiring.find_source(name)) {
        const auto* slot = Probe::of(simulation, *output).slot;
        of_model[slot->model_id] = of_output[slot] = terminal;
      }
    };
    for (const auto& mapping : bus.plan().mappings) {
      add(mapping.rt, mapping.parameter, mapping.direction == mil1553::Direction::bc_to_rt);
      if (mapping.to) {
        add(mapping.to->rt, mapping.to->parameter, true);
      }
    }
  }

  void add_controller(const Simulation& simulation, const Mil1553Bus& bus) {
    if (!bus.has_real_controller()) {
      return;
    }
    const auto& controller = of_bus[bus.model_id()] = "controller of " + bus.model_id();
    if (bus.plan().controller == mil1553::Controller::emulator) {
      of_emulator = controller;
    }
    const auto* computer = ObcEquipment::find(simulation);
    if (computer != nullptr && computer->bus_id() == bus.model_id()) {
      of_model[computer->model_id()] = controller;
      if (const auto ttc = TtcEquipment::find(simulation)) {
        of_model[(*ttc)->model_id()] = controller;
      }
    }
  }

  [[nodiscard]] Result<> check_model(const std::string& model_id, std::string_view what) const {
    const auto unit = of_model.find(model_id);
    if (unit == of_model.end()) {
      return {};
    }
    return failure(
        fmt::format("{} belongs to the model {}, but on this bench the real {} has taken its "
                    "place; only what goes over the bus reaches that, or comes from it",
                    what, model_id, unit->second));
  }

  [[nodiscard]] Result<> check_destination(const CommandStore& commands, InputId input) const {
    const auto& model_id = commands.slots()[index_of(input)].model_id;
    const auto name = quoted(commands.defining_slot(input).port.name);
    if (const auto controller = of_bus.find(model_id); controller != of_bus.end()) {
      return failure(
          fmt::format("{} is reached only over the bus, and the real {} makes its own "
                      "messages; command that computer instead",
                      name, controller->second));
    }
    return check_model(model_id, name);
  }

  std::map<std::string, std::string> of_model;
  std::map<std::string, std::string> of_bus;
  std::map<const Slot*, std::string> of_output;
  std::string of_emulator;
};

}  // namespace

Result<Probe> find_in_unit_under_test(const Simulation& simulation, const std::string& name) {
  const RealUnits units(simulation);
  return Probe::find(simulation, name).and_then([&](const Probe& probe) {
    if (const auto terminal = units.of_output.find(probe.slot); terminal != units.of_output.end()) {
      return Probe::find(simulation, terminal->second + '.' + probe.slot->port.name);
    }
    return units.check_model(probe.slot->model_id, quoted(name)).map([&] { return probe; });
  });
}

Result<> check_reaches_unit(const Simulation& simulation, const decltype(Input::action)& action) {
  const RealUnits units(simulation);
  const auto check_service = [&](ServiceId service, std::string_view what = {}) {
    const auto& name = *simulation.services[service].name;
    return units.check_model(name.substr(0, name.find('.')), what.empty() ? quoted(name) : what);
  };
  if (const auto* injection = std::get_if<Injection>(&action)) {
    Result<> outcome;
    for (const auto input : simulation.commands.destinations(injection->command.target)) {
      if (outcome = units.check_destination(simulation.commands, input); outcome) {
        break;
      }
    }
    return outcome;
  }
  if (const auto* injection = std::get_if<FaultInjection>(&action)) {
    const std::string target(injection->fault.target.view());
    const auto probe = Probe::find(simulation, target);
    return units.check_model(probe ? probe->slot->model_id : target.substr(0, target.find('.')),
                             quoted(target));
  }
  if (const auto* call = std::get_if<ServiceCall>(&action)) {
    return check_service(call->service);
  }
  if (const auto* event = std::get_if<EventCreation>(&action)) {
    return check_service(event->service);
  }
  const auto* uplink = std::get_if<Uplink>(&action);
  return uplink != nullptr ? check_service(uplink->receiver, "the uplink") : Result<>();
}

Result<> check_not_replaced(const Simulation& simulation, const std::string& model_id,
                            std::string_view what) {
  return RealUnits(simulation).check_model(model_id, what);
}

Result<> check_emulator_not_replaced(const Simulation& simulation) {
  const RealUnits units(simulation);
  if (units.of_emulator.empty()) {
    return {};
  }
  return failure(
      fmt::format("on this bench the real {} has taken the place of the emulator; only "
                  "what goes over the bus comes from it",
                  units.of_emulator));
}

}  // namespace orrery::checks

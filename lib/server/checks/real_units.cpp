#include "orrery/checks/real_units.hpp"

#include <map>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::checks {
namespace {

/// What the bench has in place of simulated parts, each as "platform.rt5" or "controller of
/// platform".
struct RealUnits {
  explicit RealUnits(const Simulation& simulation) {
    for (const auto& bus : simulation.routes.buses) {
      for (const auto& message : bus.messages) {
        add_ends(simulation, message);
      }
      of_model.insert(bus.replaced.begin(), bus.replaced.end());
      if (!bus.real_controller.empty()) {
        add_controller(bus, simulation.routes.computer);
      }
    }
  }

  void add_ends(const Simulation& simulation, const Routes::Message& message) {
    if (message.source && !message.real_sender.empty()) {
      const auto* slot = Probe::of(simulation, *message.source).slot;
      of_model[slot->model_id] = message.real_sender;
      if (message.copy) {
        copy_of[slot] = *message.copy;
      }
    }
    if (message.relay && !message.real_sender.empty()) {
      of_relay[*message.relay] = message.real_sender;
    }
    if (!message.real_receiver.empty()) {
      for (const auto input : message.destinations) {
        of_model[Probe::of(simulation, input).slot->model_id] = message.real_receiver;
      }
    }
  }

  void add_controller(const Routes::Bus& bus, const std::optional<Routes::Computer>& computer) {
    of_bus[bus.id] = bus.real_controller;
    if (computer && computer->bus == bus.id) {
      of_model[computer->id] = bus.real_controller;
      if (!computer->relay.empty()) {
        of_model[computer->relay] = bus.real_controller;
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
    if (const auto sender = of_relay.find(input); sender != of_relay.end()) {
      return failure(fmt::format("on this bench the real {} sends {}, so a command cannot set it",
                                 sender->second, name));
    }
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
  std::map<InputId, std::string> of_relay;
  std::map<const Slot*, ParameterId> copy_of;  ///< What a real unit sends in place of that output.
};

}  // namespace

Result<Probe> find_in_unit_under_test(const Simulation& simulation, const std::string& name) {
  const RealUnits units(simulation);
  return Probe::find(simulation, name).and_then([&](const Probe& probe) {
    if (const auto copy = units.copy_of.find(probe.slot); copy != units.copy_of.end()) {
      return Result<Probe>(Probe::of(simulation, copy->second));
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
    return units.check_model(
        probe ? probe->slot->model_id : target.substr(0, target.find_first_of(".@")),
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

}  // namespace orrery::checks

#include "orrery/sim/simulation.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/qualified_name.hpp"
#include "orrery/sim/port_device.hpp"

namespace orrery {

Result<> check_settings(const SimulationSettings& settings) {
  if (settings.dt <= Duration::zero()) {
    return failure("dt must be more than zero");
  }
  if (settings.start_time < SimTime()) {
    return failure("start_time cannot be negative");
  }
  if (settings.stop_time < settings.start_time) {
    return failure(fmt::format("stop_time ({} s) is before start_time ({} s)",
                               format_seconds(settings.stop_time),
                               format_seconds(settings.start_time)));
  }
  return {};
}

Simulation::Simulation(const SimulationSettings& chosen, Timeline& access, Srdb database)
    : settings(chosen), srdb(std::move(database)), timeline(access) {
  notices.set_time(settings.start_time);
  ThreadMaths::set(settings.maths);
}

Result<CommandId> Simulation::find_command(std::string_view name) const {
  if (const auto id = commands.find(name)) {
    return *id;
  }
  if (const auto input = find_qualified(commands, name)) {
    return commands.only(*input);
  }
  const auto output = parameters.find(name);
  if (const auto id = output ? output : find_qualified(parameters, name)) {
    return failure(fmt::format("{} is an output of {}; only IN ports take commands", quoted(name),
                               parameters.slots()[index_of(*id)].model_id));
  }
  Suggestion suggestion(name);
  for (const auto& slot : commands.slots()) {
    suggestion.consider(slot.port.name);
    if (!slot.model_id.empty()) {
      suggestion.consider(slot.qualified_name());
    }
  }
  return failure("there is no IN port " + quoted(name) + suggestion.hint());
}

const Labels* Simulation::find_labels(std::string_view name) const {
  if (const auto output = parameters.find(name)) {
    return &parameters.slots()[index_of(*output)].labels();
  }
  const auto inputs = commands.find(name);
  return inputs ? &commands.slot(*inputs).labels() : nullptr;
}

Result<> Simulation::check_target(const Fault& fault) const {
  const auto target = fault.target.view();
  const auto inputs = parameters.find(target) ? std::nullopt : commands.find(target);
  const bool value_has_unit = !fault.value.view().empty() && fault.kind.view() != "scale";
  return check_is_unambiguous(parameters, commands, target).and_then([&] {
    return inputs && value_has_unit ? check_one_unit(commands, *inputs) : Result<>();
  });
}

std::optional<Excess> Simulation::find_excess(const Fault& fault) const {
  const auto& word = fault.effect.word;
  return word ? orrery::find_excess(*this, fault.target.view(), *word) : std::nullopt;
}

}  // namespace orrery

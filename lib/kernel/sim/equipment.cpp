#include "orrery/sim/equipment.hpp"

#include <algorithm>
#include <unordered_set>

#include "orrery/core/text.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {
namespace {

Result<> check_names(const std::vector<PortDefinition>& ports) {
  std::unordered_set<std::string_view> inputs;
  for (const auto& port : ports) {
    if (port.name.empty() || port.name.find('*') != std::string::npos ||
        printable(port.name) != port.name) {
      return failure(quoted(port.name) + " cannot name a port; use printable text without *");
    }
    // The ParameterStore refuses a repeated output itself.
    if (port.direction == PortDirection::in && !inputs.insert(port.name).second) {
      return failure("the IN port " + quoted(port.name) + " is declared twice");
    }
  }
  return {};
}

}  // namespace

Equipment::Equipment(std::string model_id, Ports ports)
    : ModelAdapter(std::move(model_id)),
      loading_(std::make_unique<Loading>(Loading{std::move(ports)})) {}

Result<> Equipment::attach(Simulation& simulation) {
  auto& ports = loading_->ports;
  if (auto ready =
          configure(simulation, ports).and_then([&] { return check_names(ports.definitions_); });
      !ready) {
    return ready;
  }
  loading_->simulation = &simulation;
  loading_->first_input_word = simulation.commands.slots().words().size();
  loading_->first_output_word = simulation.parameters.draft().size();
  for (auto& port : std::exchange(ports.definitions_, {})) {
    const auto nothing = [](auto /*id*/) {};
    auto declared = port.direction == PortDirection::in
                        ? simulation.commands.declare(std::move(port), model_id()).map(nothing)
                        : simulation.parameters.declare(std::move(port), model_id()).map(nothing);
    if (!declared) {
      return declared;
    }
  }
  return {};
}

Result<> Equipment::initialise(SimTime start_time) {
  // The stores have stopped growing, so pointers into them now stay good.
  const auto loading = std::move(loading_);
  inputs_ = loading->simulation->commands.slots().words().data() + loading->first_input_word;
  outputs_ = loading->simulation->parameters.draft().data() + loading->first_output_word;
  std::ranges::copy(loading->ports.inputs_, inputs_);
  std::ranges::copy(loading->ports.outputs_, outputs_);
  return power_on(start_time);
}

}  // namespace orrery

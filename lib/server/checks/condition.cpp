#include "orrery/checks/condition.hpp"

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/data/selection.hpp"

namespace orrery::checks {

Stores Stores::of(const Simulation& simulation) noexcept {
  const auto& outputs = simulation.parameters.slots();
  const auto& inputs = simulation.commands.slots();
  return {{outputs.words().data(), inputs.words().data()},
          {outputs.stamps().data(), inputs.stamps().data()}};
}

Result<Probe> Probe::find(const Simulation& simulation, const std::string& name) {
  if (name.find('*') != std::string::npos) {
    return failure(quoted(name) + " is a pattern; name one parameter");
  }
  return Selection::resolve(simulation.parameters, simulation.commands, std::span(&name, 1))
      .map([&](const Selection& selection) {
        return selection.slot(0).port.direction == PortDirection::in
                   ? of(simulation, static_cast<InputId>(selection.index(0)))
                   : of(simulation, static_cast<ParameterId>(selection.index(0)));
      });
}

Probe Probe::of(const Simulation& simulation, ParameterId output) {
  const auto& slot = simulation.parameters.slots()[index_of(output)];
  return {&slot, slot.port.type, 0, index_of(output), slot.offset};
}

Probe Probe::of(const Simulation& simulation, InputId input) {
  const auto& slot = simulation.commands.slots()[index_of(input)];
  return {&slot, slot.port.type, 1, index_of(input), slot.offset};
}

bool Condition::is_labelled_so(const Word* words) const noexcept {
  const auto* found = label_of(decode(probe.type, words), probe.slot->labels());
  return found != nullptr && *found == *label;
}

bool Condition::is_the_text(const Word* words) const noexcept {
  return decode<FixedText>(words).view() == text.view();
}

}  // namespace orrery::checks

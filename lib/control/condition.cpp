#include "orrery/control/condition.hpp"

#include "orrery/core/text.hpp"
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
        const auto& found = selection.slot(0);
        return Probe{&found, found.port.type, found.port.direction == PortDirection::in ? 1U : 0U,
                     selection.index(0), found.offset};
      });
}

bool Condition::is_the_text(const Word* words) const noexcept {
  return decode<FixedText>(words).view() == text.view();
}

}  // namespace orrery::checks

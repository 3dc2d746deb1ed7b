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
  const auto& commands = simulation.commands;
  return Selection::resolve(simulation.parameters, commands, std::span(&name, 1))
      .map([&](const Selection& selection) {
        const auto& found = selection.slot(0);
        const auto output = simulation.parameters.find(name);
        const std::size_t place =
            output ? index_of(*output) : index_of(commands.inputs(*commands.find(name)).front());
        return Probe{&found, found.port.type, output ? 0U : 1U, place, found.offset};
      });
}

bool Condition::is_the_text(const Word* words) const noexcept {
  return decode<FixedText>(words).view() == text.view();
}

}  // namespace orrery::checks

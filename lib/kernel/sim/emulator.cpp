#include "orrery/sim/emulator.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

Result<Emulator*> find_emulator(const Simulation& simulation, std::string_view id) {
  const auto& emulators = simulation.emulators;
  if (emulators.empty()) {
    return failure("the scenario has no emulator");
  }
  std::vector<std::string_view> ids;
  for (auto* emulator : emulators) {
    if (emulator->id() == id || (id.empty() && emulators.size() == 1)) {
      return emulator;
    }
    ids.emplace_back(emulator->id());
  }
  return failure(fmt::format(
      "{}; name one of {}",
      id.empty() ? "the scenario has several emulators" : "there is no emulator " + quoted(id),
      fmt::join(ids, ", ")));
}

}  // namespace orrery

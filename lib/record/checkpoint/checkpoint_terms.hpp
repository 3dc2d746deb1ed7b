#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/scenario/scenario.hpp"

namespace orrery {

/// One thing that a scenario has to have in common with a checkpoint.
struct Term {
  /// A difference in an earlier one is the cause of those in later ones.
  enum class Section : std::uint8_t { simulation, equipment, order, settings, ports, wires };

  Section section{};
  std::string subject;  ///< "simulation.dt", "the wire from A to B"
  std::string value{};
};

/// For any thread, once loading has ended.
std::vector<Term> terms_of(const Scenario& scenario);

/// What a scenario takes over from a checkpoint, since the run's past was made with it.
struct InheritedSettings {
  struct Change {
    std::string key;
    std::string message;

    [[nodiscard]] bool matters_to(const Simulation& simulation) const;
  };

  std::vector<std::string> overrides;  ///< None if the scenario has it all already.
  std::vector<Change> changes;
};

/// The start time, the seed, the dates, `convert` and `maths` in `saved`, for a scenario with
/// these settings.
InheritedSettings inherited_settings(std::span<const Term> saved,
                                     const SimulationSettings& settings);

/// The first difference, as a clause.
std::optional<std::string> difference_of(std::vector<Term> saved, std::vector<Term> present);

}  // namespace orrery

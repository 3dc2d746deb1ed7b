#pragma once

#include <optional>
#include <string>

#include "orrery/sim/model_list.hpp"

// Some models, FMUs above all, calculate their initial state from their inputs. Each of them is
// started after the models that feed it, with what the wires bring. Those that feed each other are
// first tried in rounds, until their values agree. The order of the list makes no difference.
namespace orrery {

struct StartFailure {
  std::string model_id;
  Error cause;
};

/// Every model has been initialised, and its initial values published.
std::optional<StartFailure> start_from_inputs(ModelList& models, Simulation& simulation);

/// For checking a scenario, whose models then cannot run. Initialises only the models that it
/// needs, and passes over one that is fed by a model which a check may not initialise.
std::optional<StartFailure> rehearse_start(ModelList& models, Simulation& simulation);

}  // namespace orrery

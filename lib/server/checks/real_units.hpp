#pragma once

#include <string>

#include "orrery/checks/condition.hpp"
#include "orrery/sim/input.hpp"

// A real terminal or controller takes the place of a model, which still steps but is cut off from
// the bus. A procedure that went on with that model would say nothing of the unit under test.
namespace orrery::checks {

/// The port that a procedure sees under `name`. For what a real terminal transmits, that is the
/// controller's copy; the other ports of a model that has made way are refused.
Result<Probe> find_in_unit_under_test(const Simulation& simulation, const std::string& name);

/// Refuses an action that would reach only a model that has made way.
Result<> check_reaches_unit(const Simulation& simulation, const decltype(Input::action)& action);

/// Refuses a model or computer that has made way. `what` is the part of it that is asked for.
Result<> check_not_replaced(const Simulation& simulation, const std::string& model_id,
                            std::string_view what);

}  // namespace orrery::checks

#pragma once

#include <string>

#include "orrery/control/condition.hpp"

// A real terminal takes the place of its model, which still steps but is cut off from the bus. A
// procedure that went on looking at that model would say nothing of the unit under test.
namespace orrery::checks {

/// The port that a procedure sees under `name`. For what a real terminal transmits, that is the
/// controller's copy; the other ports of its model are refused.
Result<Probe> find_in_unit_under_test(const Simulation& simulation, const std::string& name);

/// Refuses a fault on a port whose model has made way for a real terminal.
Result<> check_fault_reaches_unit(const Simulation& simulation, const std::string& target);

}  // namespace orrery::checks

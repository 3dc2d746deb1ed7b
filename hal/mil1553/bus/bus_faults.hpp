#pragma once

#include "orrery/bus/bus_plan.hpp"
#include "orrery/sim/fault_table.hpp"

namespace orrery::mil1553 {

/// By address.
using BusFaults = std::array<TerminalFaults, broadcast_address>;

/// The fault targets of a bus: `BUS.rtN`, and `BUS` or `BUS.all` for every simulated terminal.
bool is_fault_target(std::string_view bus_id, std::string_view target);
std::vector<std::string> fault_targets(const BusPlan& plan);

Result<FaultEffect> resolve_fault(const FaultRequest& request, const BusPlan& plan,
                                  TerminalSet real_terminals);

/// Faults add up. Of two of one kind, the later's value holds.
BusFaults combine_faults(std::span<const FaultEffect> in_force) noexcept;

}  // namespace orrery::mil1553

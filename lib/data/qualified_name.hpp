#pragma once

#include <optional>
#include <string_view>

#include "orrery/data/command_store.hpp"
#include "orrery/data/parameter_store.hpp"

namespace orrery {

/// The port that `EQUIPMENT.PORT` names. Should a port have that very text as its name, wires and
/// faults take it as qualified, and reads and commands as the name.
std::optional<ParameterId> find_qualified(const ParameterStore& store, std::string_view name);
std::optional<InputId> find_qualified(const CommandStore& store, std::string_view name);

/// Whether another port, IN or OUT, has the name of this IN port.
bool shares_its_name(const ParameterStore& parameters, const CommandStore& commands,
                     const Slot& input);

}  // namespace orrery

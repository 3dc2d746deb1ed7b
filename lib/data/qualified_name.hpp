#pragma once

#include <optional>
#include <string_view>

#include "orrery/data/command_store.hpp"
#include "orrery/data/parameter_store.hpp"

namespace orrery {

/// The port that `EQUIPMENT.PORT` names. Wires and faults try that form before a port's name alone.
std::optional<ParameterId> find_qualified(const ParameterStore& store, std::string_view name);
std::optional<InputId> find_qualified(const CommandStore& store, std::string_view name);

}  // namespace orrery

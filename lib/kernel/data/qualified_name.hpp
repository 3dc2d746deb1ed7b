#pragma once

#include <optional>
#include <string_view>

#include "orrery/data/command_store.hpp"
#include "orrery/data/parameter_store.hpp"

namespace orrery {

/// The port that `EQUIPMENT.PORT` names.
std::optional<ParameterId> find_qualified(const ParameterStore& store, std::string_view name);
std::optional<InputId> find_qualified(const CommandStore& store, std::string_view name);

/// Refuses a text that is one port's name, and another's `EQUIPMENT.PORT`.
Result<> check_is_unambiguous(const ParameterStore& parameters, const CommandStore& commands,
                              std::string_view name);

/// Whether another port, IN or OUT, has the name of this IN port.
bool shares_its_name(const ParameterStore& parameters, const CommandStore& commands,
                     const Slot& input);

}  // namespace orrery

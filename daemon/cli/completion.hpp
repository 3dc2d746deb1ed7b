#pragma once

#include <span>
#include <string>
#include <vector>

#include "daemon/cli/subcommand.hpp"

namespace orrery {

/// What the last of `words`, which follow the program's name, could become. `common` are the
/// options of every command. No answer leaves it to the shell, which offers file names.
std::vector<std::string> completions(std::span<const std::string> words,
                                     std::span<const Subcommand> commands,
                                     std::span<const Argument> common);

}  // namespace orrery

#pragma once

#include <filesystem>
#include <string>

namespace orrery {

/// How the code in a shared library may depend on which thread runs it, or on when other libraries'
/// code runs, as far as its tables tell: "it calls rand(), whose state all models share". Empty if
/// they tell of no way.
std::string find_shared_state(const std::filesystem::path& library);

}  // namespace orrery

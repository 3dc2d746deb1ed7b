#pragma once

#include <filesystem>

#include "orrery/core/result.hpp"

// An FMU that is written in Python, as PythonFMU's exports are, links no libpython: it expects the
// host to have one.
namespace orrery {

/// Loads libpython for all to see, and starts its interpreter. Both last as long as the process: an
/// FMU that had to start the interpreter would also end it, under every other instance.
Result<> start_python();

/// If Python has been started: the FMU with these resources is next, and imports its modules anew.
/// It would otherwise be given those of an earlier FMU that have the same names.
void renew_python_modules(const std::filesystem::path& resources);

}  // namespace orrery

#pragma once

#include <filesystem>

#include "orrery/core/result.hpp"
#include "orrery/system/descriptor.hpp"

// For a file that a run writes under a name of the user's, and that must not cost an earlier one.

namespace orrery {

/// Whether create_fresh_file() should succeed. It creates nothing, and fails with the cause alone.
Result<> check_fresh_file(const std::filesystem::path& path);

/// Creates the file, after setting an earlier one aside. A pipe or a device is opened as it is.
/// It sets errno if it fails.
Descriptor create_fresh_file(const std::filesystem::path& path);

/// Renames NAME.txt to the first free NAME.1.txt, NAME.2.txt... It sets errno if it fails.
[[nodiscard]] bool set_aside(const std::filesystem::path& path);

}  // namespace orrery

#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace orrery::campaign {

/// `overrides`, and more that send the files which the scenario writes into a case's folder, so
/// that no other case replaces them. A pipe or a device stays where it is.
std::vector<std::string> with_outputs_in(const std::filesystem::path& case_folder,
                                         const std::filesystem::path& scenario,
                                         std::vector<std::string> overrides);

}  // namespace orrery::campaign

#pragma once

#include <filesystem>

#include <orrery/card.h>

#include "orrery/core/result.hpp"

namespace orrery::mil1553 {

/// Checks what a plug-in offers, and gives it in this version's size, with null for the functions
/// that the plug-in does not know of. The error is only the cause.
Result<OrreryCardPlugin> adopt_plugin(const OrreryCardPlugin* offered);

Result<OrreryCardPlugin> load_plugin(const std::filesystem::path& file);

}  // namespace orrery::mil1553

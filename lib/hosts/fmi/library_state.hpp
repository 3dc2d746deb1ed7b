#pragma once

#include <filesystem>

namespace orrery {

/// False only if the shared library's own tables show that it has no variable, and that it cannot
/// load another by its own place. Copies of such a library would all behave as one does.
bool may_keep_state(const std::filesystem::path& library);

}  // namespace orrery

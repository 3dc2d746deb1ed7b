#pragma once

#include <string>
#include <string_view>

namespace orrery::config {

// Text that is pasted from a document or a web page can look right, and not be.

/// The end of a message about `text`, which names a character that is not what it seems. Or empty.
std::string lookalike_hint(std::string_view text);

/// Whether a name differs from what its reader sees.
bool has_unseen_characters(std::string_view name);

}  // namespace orrery::config

#pragma once

#include <string>
#include <string_view>

namespace orrery::config {

// Text that is pasted from a document or a web page can look right, and not be.

/// The end of a message about `text`, which names a character that is not what it seems. Or empty.
std::string lookalike_hint(std::string_view text);

/// Whether a name differs from what its reader sees.
bool has_unseen_characters(std::string_view name);

/// Whether `text` starts like `key:value`, which YAML reads as one word.
bool lacks_space_after_colon(std::string_view text);

inline constexpr std::string_view space_hint = "put a space after the colon";

}  // namespace orrery::config

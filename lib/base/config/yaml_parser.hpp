#pragma once

#include <optional>
#include <string_view>

#include "orrery/config/tree.hpp"

namespace orrery::config {

/// The root of the one YAML document in `bytes`; blank if there is none. Nothing if it cannot be
/// parsed. Mistakes that leave the rest readable, such as a repeated key, still give a root.
std::optional<Element> parse_yaml(std::string_view bytes, const Source& source, Tree& tree,
                                  Mistakes& mistakes);

}  // namespace orrery::config

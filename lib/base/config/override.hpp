#pragma once

#include <string_view>

#include "orrery/config/tree.hpp"

namespace orrery::config {

/// `root` with one `dotted.key=value` applied; or as it was, after recording why that cannot be.
/// Only the collections along the key are copied, so other uses of an aliased node do not change.
Element apply_override(const Element& root, std::string_view assignment, Tree& tree,
                       Mistakes& mistakes);

}  // namespace orrery::config

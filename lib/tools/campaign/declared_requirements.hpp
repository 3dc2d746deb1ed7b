#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::campaign {

/// The requirements that a procedure's text exports, without running it: one that is left out must
/// do nothing. Nothing unless they are a plain list of strings, or there are none.
std::optional<std::vector<std::string>> declared_requirements(std::string_view script);

}  // namespace orrery::campaign

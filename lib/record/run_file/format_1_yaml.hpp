#pragma once

#include <string>

namespace orrery {

/// The migration of a YAML file that a run file of format 1 holds. Its release read YAML with
/// yaml-cpp, which takes forms that are now refused or read otherwise, such as `{key:}`. A file
/// with one is spelt anew. Any other stays as it is, so that messages still name its lines.
std::string migrate_format_1_yaml(const std::string& text);

}  // namespace orrery

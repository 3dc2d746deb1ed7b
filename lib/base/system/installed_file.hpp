#pragma once

#include <filesystem>
#include <string_view>

#include "orrery/system/child_process.hpp"

namespace orrery {

/// A file that comes with Orrery, such as "libexec/orrery/orrery-erc32". The build tree is laid out
/// like a prefix, so it is found from this program's own folder in either, wherever that has moved.
inline std::filesystem::path installed_file(std::string_view path) {
  return sibling_program("orrery").parent_path().parent_path() / path;
}

}  // namespace orrery

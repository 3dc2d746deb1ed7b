#pragma once

#include <map>
#include <string>

namespace orrery::mission {

/// The bytes that a database is read from.
struct Files {
  std::string path;  ///< Of the XTCE file or the MIB folder, for messages.
  bool is_folder = false;
  /// A folder's tables by their names in lower case, such as "pcf.dat"; or the file under "".
  std::map<std::string, std::string> contents{};
};

}  // namespace orrery::mission

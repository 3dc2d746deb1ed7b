#include "orrery/console/assets.hpp"

#include <fstream>
#include <sstream>

#include "orrery/system/installed_file.hpp"

namespace orrery::console {
namespace {

bool add_asset(Assets& assets, const std::string& name, const std::filesystem::path& file) {
  static const std::map<std::string, std::string> types{{".css", "text/css; charset=utf-8"},
                                                        {".html", "text/html; charset=utf-8"},
                                                        {".js", "text/javascript; charset=utf-8"},
                                                        {".svg", "image/svg+xml"}};
  const auto type = types.find(file.extension());
  std::ostringstream content;
  if (type == types.end() || !(content << std::ifstream(file).rdbuf())) {
    return false;
  }
  assets[name] = {200, type->second, content.str()};
  return true;
}

}  // namespace

Result<Assets> read_assets() {
  Assets assets;
  const auto folder = installed_file("share/orrery/console");
  std::error_code ignored;  // It shows in the lack of an index.
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    add_asset(assets, name == "index.html" ? "" : name, entry.path());
  }
  if (!assets.contains("")) {
    return failure("the console's page is not in " + folder.string() + "; install Orrery again",
                   Blame::host);
  }
  if (!add_asset(assets, "dygraph.js", ORRERY_DYGRAPHS)) {
    return failure("cannot read " ORRERY_DYGRAPHS "; install the package libjs-dygraphs",
                   Blame::host);
  }
  return assets;
}

}  // namespace orrery::console

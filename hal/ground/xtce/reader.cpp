#include "orrery/xtce/reader.hpp"

namespace orrery::xtce {

tl::expected<mission::Database, Mistake> read(std::string_view /*bytes*/, const std::string& file) {
  return tl::unexpected(Mistake{{file}, "this build does not read XTCE"});
}

}  // namespace orrery::xtce

#include "orrery/mib/reader.hpp"

namespace orrery::mib {

tl::expected<mission::Database, Mistake> read(const mission::Files& tables) {
  return tl::unexpected(Mistake{{tables.path}, "this build does not read a MIB"});
}

}  // namespace orrery::mib

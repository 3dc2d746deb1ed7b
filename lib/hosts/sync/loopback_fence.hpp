#pragma once

#include <set>

#include "orrery/core/result.hpp"

namespace orrery::dds {

/// Cyclone binds its receiving sockets to every address, whichever interface it is given, and has
/// no setting against that. This finds those sockets afterwards and ties them to loopback.
class LoopbackFence {
 public:
  /// Notes the sockets that are not Cyclone's, because they are there already.
  LoopbackFence();

  /// Ties each UDP socket that has since been bound to every address.
  [[nodiscard]] Result<> enclose() const;

 private:
  std::set<int> earlier_;
};

}  // namespace orrery::dds

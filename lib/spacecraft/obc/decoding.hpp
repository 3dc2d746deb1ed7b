#pragma once

#include <string>
#include <utility>
#include <vector>

#include "orrery/obc/outbox.hpp"

namespace orrery::obc {

/// A report as the ground reads it.
struct Decoded {
  pus::TelemetryHeader header;
  std::string_view name;
  std::vector<std::pair<std::string, Value>> fields;
};

/// It allocates, so it is not for the scheduler thread.
Decoded decode_report(const Report& report, const Catalogue& catalogue);

}  // namespace orrery::obc
